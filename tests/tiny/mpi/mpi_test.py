"""Runs tiny-mpi under Open MPI's mpirun, and compares its files with those of tiny."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

ROOT = Path(__file__).resolve().parents[3]
TINY, TINY_MPI, MPIRUN = (os.environ[name] for name in ("TINY", "TINY_MPI", "MPIRUN"))
os.environ.update(
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
    OMPI_MCA_rmaps_base_oversubscribe="1",
    OMPI_MCA_mpi_yield_when_idle="1",  # other tests want the cores too
    OMPI_MCA_pml="ob1",  # with the next: shared memory, and no search for a network
    OMPI_MCA_btl="self,vader",
)

# Batch norm, dropout and augmentation. The last batch has one sample, and no batch divides evenly.
CONVNET = "convnet --input 1x12x12 --limit 36 --batch 7 --shift 2 --flip --epochs 2"


class Processes(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "data").symlink_to(ROOT / "data")
        (self.folder / "elsewhere").mkdir()

    def alone(self, options):
        """The file of tiny train."""
        words = [TINY, "train", *options.split(), "--threads", "1", "--out", "alone.tiny"]
        subprocess.run(words, cwd=self.folder, check=True, capture_output=True)
        return self.read("alone.tiny")

    def start(self, *each):
        """One process for each text of options. All but the first work in another folder."""
        words = [MPIRUN]
        for number, options in enumerate(each):
            words += [":", "-wdir", self.folder / "elsewhere"] if number else []
            words += ["-np", "1", TINY_MPI, "train", *options.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        run = self.enterContext(subprocess.Popen(words, cwd=self.folder, text=True, **pipes))
        self.addCleanup(run.terminate)
        return run

    def finish(self, *each, status=0):
        run = self.start(*each)
        out, err = run.communicate(timeout=120)
        self.assertEqual(run.returncode, status, err)
        return out, err

    def refuses(self, each, *parts, status=1):
        with mock.patch.dict(os.environ, OMPI_MCA_odls_base_sigkill_timeout="0"):  # no lingering
            _, err = self.finish(*each, status=status)
        lines = [line for line in err.splitlines() if line.startswith("tiny:")]
        self.assertEqual(len(lines), 1, err)
        for part in parts:
            self.assertIn(part, lines[0])
        return err

    def read(self, name):
        return (self.folder / name).read_bytes()

    def wait_for(self, name):
        deadline = time.monotonic() + 60
        while not (self.folder / name).exists():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)

    def members_of(self, run):
        found = Path(f"/proc/{run.pid}/task").glob("*/children")
        return sorted(int(child) for path in found for child in path.read_text().split())

    def test_one_two_and_three_write_the_file_of_tiny_train(self):
        expected = self.alone(CONVNET)
        for count in 1, 2, 3:
            self.finish(*[f"{CONVNET} --out {count}.tiny"] * count)
            self.assertTrue(self.read(f"{count}.tiny") == expected, count)

    def test_so_do_other_networks_losses_and_settings(self):
        for options in (
            "resnet20 --input 1x8x8 --limit 21 --batch 8 --epochs 1 --optimizer nesterov",
            "autoencoder --input 1x8x8 --limit 30 --batch 8 --epochs 2 --ranges tracked --bits 5",
            f"mlp --data {ROOT}/data/cells.csv --epochs 4 --patience 2 --class-weights balanced",
            f"gpt --data {ROOT}/LICENSE --input 1x1x8 --batch 5 --steps 2",
        ):
            self.finish(*[f"{options} --out three.tiny"] * 3)
            self.assertTrue(self.read("three.tiny") == self.alone(options), options)

    def test_machines_may_differ_in_their_kernels_and_paths(self):
        shutil.copytree(ROOT / "data/sample", self.folder / "elsewhere/copy")
        first = f"{CONVNET} --out two.tiny --data data/sample"
        self.finish(first, f"{CONVNET} --isa portable --threads 2 --data copy")
        self.assertTrue(self.read("two.tiny") == self.alone(CONVNET))

    def test_only_the_first_prints_and_saves(self):
        out, err = self.finish(*[f"{CONVNET} --out two.tiny --report run.html --json"] * 2)
        self.assertEqual(len(json.loads(out)["epochs"]), 2)
        self.assertEqual(err.count("Training convnet"), 1)
        self.assertTrue(self.read("run.html"))
        self.assertEqual(list((self.folder / "elsewhere").iterdir()), [])
        out, _ = self.finish(*[CONVNET] * 2)
        self.assertEqual([line[:9] for line in out.splitlines()], ["epoch 1/2", "epoch 2/2"])
        self.assertNotIn("\x1b", out)

    def test_other_data_or_options_are_named(self):
        for other, words in (
            ("--limit 35", "data 35 samples"),
            ("--lr 0.1", "learning_rate 0.1, not 0.002"),
            ("--epochs 3", "epochs 3, not 2"),
            ("--gradient-bits 4", "gradient_bits 4, not 8"),
            ("--no-master-weights", "master_weights false, not unset"),
            ("--resume", "resume true, not false"),
            ("--init xavier", "other layers, weights"),
        ):
            usual = f"{CONVNET} --out two.tiny"
            self.refuses([usual, f"{usual} {other}"], "process 1 differs", words)
            self.assertFalse((self.folder / "two.tiny").exists())
        table = f"mlp --data {ROOT}/data/cells.csv --epochs 1"  # its seed also splits the data
        self.refuses([table, f"{table} --seed 2"], "seed 2, not 1")

    def test_a_failure_of_all_is_told_once(self):
        self.refuses(["lenet --bacth 3"] * 3, "--batch", status=2)
        self.refuses([f"{CONVNET} --arithmetic float"] * 2, "in float", "use int8")
        self.refuses(["mlp --limit 50 --arithmetic integer"] * 2, "frozen model", "use int8")
        self.refuses(["mlp --limit 500 --optimizer sgd --lr 1e30"] * 2, "diverged")

    def test_a_failure_of_one_stops_all(self):
        err = self.refuses([CONVNET, f"{CONVNET} --data missing"], "missing")
        self.assertIn("Process 1 of 2", err)

    def test_any_number_resumes_after_a_signal_and_after_a_death(self):
        # At a constant rate, a run does not depend on when it is to end.
        steady = f"{CONVNET} --schedule constant"
        endless = f"{steady} --out run.tiny --resume --epochs 1000000"
        # The message comes 0.7 s after SIGTERM. A busy machine needs more than the usual second.
        with mock.patch.dict(os.environ, OMPI_MCA_odls_base_sigkill_timeout="3"):
            run = self.start(endless, endless)
        self.wait_for("run.tiny")
        os.kill(self.members_of(run)[1], signal.SIGKILL)
        _, err = run.communicate(timeout=60)
        self.assertNotEqual(run.returncode, 0)
        self.assertIn("signal 9", err)
        self.assertIn("Process 0 is told to end", err)

        run = self.start(*[f"{endless} --report run.html"] * 3)
        self.wait_for("run.html")
        os.kill(self.members_of(run)[2], signal.SIGTERM)
        _, err = run.communicate(timeout=60)
        self.assertEqual(run.returncode, 130, err)
        self.assertIn("Stopped, and saved run.tiny", err)
        self.assertNotIn("told to end", err)

        subprocess.run([TINY, "convert", "run.tiny", "run.json"], cwd=self.folder, check=True)
        end = f"--epochs {json.loads(self.read('run.json'))['training']['epochs_done'] + 2}"
        _, err = self.finish(*[f"{endless} {end}"] * 2)
        self.assertIn("Resuming", err)
        self.assertTrue(self.read("run.tiny") == self.alone(f"{steady} {end}"))


if __name__ == "__main__":
    unittest.main()
