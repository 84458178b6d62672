#!/usr/bin/env bash
# Uses the wheel of `./run python` in an environment that has only NumPy. Usage: wheel.sh FOLDER
# shellcheck source=tests/package/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

micromamba create -y -q -p "$PWD/env" -c conda-forge python=3.12 pip numpy
PATH=$PWD/env/bin:/usr/bin:/bin
pip install -q --no-index --root-user-action=ignore "$checkout"/build-python/wheel/*.whl

echo "== It brings its libraries"
! ldd env/lib/python3.12/site-packages/tiny/{_core.*.so,bin/tiny} |
  grep -E '(zip|csv|exif).* => (/lib|/usr|not found)' || fail "it needs the system's"

echo "== Python and the command train on its own digits, to the same file"
python - <<'END'
from pathlib import Path
import tiny
assert tiny.bundled_sample().is_relative_to(Path.cwd() / "env")
net = tiny.Network(tiny.preset("lenet"))
epochs = tiny.train(net, tiny.load_data(tiny.bundled_sample()), epochs=2, checkpoint="python.tiny")
assert epochs[-1].test.accuracy > 0.9
tiny.export_onnx(net, "lenet.onnx")
END
tiny train lenet --epochs 2 --out command.tiny
cmp python.tiny command.tiny
[[ $(tiny --version) == "tiny $(pip show tiny-int8 | sed -n 's/^Version: //p')" ]] ||
  fail "the command and the wheel have different versions"

# With its 4,000 training digits as the test split too, this sample is unlike the checkout's.
for part in images-idx3 labels-idx1; do
  cp env/lib/python3.12/site-packages/tiny/share/tiny/sample/{train,test}-$part-ubyte.gz
done
tiny eval lenet.onnx --json | grep -o '"samples":4000' ||
  fail "the command did not use the sample that came with it"
