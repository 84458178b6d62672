"""Text models. docs/text.md is the manual."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from . import _core
from ._dataset import Data
from ._description import ModelDescription
from ._frozen import FrozenModel
from ._loading import AnyPath, load_data
from ._messages import Error
from ._network import Network
from ._tables import existing


@dataclass(frozen=True)
class GeneratedText:
    """`text` begins with the prompt, but `tokens` has only the new tokens."""

    text: str
    tokens: list[int]
    tokens_per_second: float = field(compare=False)


def load_text(
    path: AnyPath, *, model: Network | FrozenModel | None = None, hold_out: float = 0.1
) -> Data:
    """Reads a file of UTF-8 text, or a folder with train.txt and test.txt.

    model: gives the context, and the vocabulary if it has one. Otherwise each character is a token.
    hold_out: the share at the end of a file that becomes the test split.
    """
    if model is None:
        return load_data(path, task="generate", hold_out=hold_out)
    if model.info.task != "generate":
        raise Error("a text needs a text model; make one with tiny.gpt")
    return load_data(path, model=model, hold_out=hold_out)


def gpt(
    *, tokens: int = 65, context: int = 64, blocks: int = 4, heads: int = 4, channels: int = 128
) -> ModelDescription:
    """A transformer without weights, which predicts the next token. `train` adjusts `tokens`."""
    return _core.gpt(tokens, context, blocks, heads, channels)


def import_llama(checkpoint: AnyPath, tokenizer: AnyPath) -> ModelDescription:
    """A model of llama2.c, in float. Make a Network from it."""
    return _core.import_llama(existing(checkpoint), existing(tokenizer))


def generate(
    model: Network | FrozenModel,
    prompt: str = "",
    *,
    length: int = 256,
    temperature: float = 0.8,
    seed: int = 1,
    context: int = 0,
    on_text: Callable[[str], object] | None = None,
) -> GeneratedText:
    """Continues the prompt by `length` tokens, exactly as `tiny generate` does.

    temperature: a higher one makes the text more varied. 0 always takes the likeliest token.
    context: the most tokens that the model sees at a time. With 0, it is the model's own number.
    on_text: is called with the prompt, and then with the text of each new token.
    """
    made = _core.generate(model._held, prompt, length, temperature, seed, context, on_text)
    return GeneratedText(*made)


def to_tokens(model: Network | FrozenModel, text: str) -> list[int]:
    """The numbers of the text's tokens. `model.info.classes` has the text of each token."""
    return _core.to_tokens(model.info, text)


def to_text(model: Network | FrozenModel, tokens: Iterable[int]) -> str:
    """The opposite of to_tokens."""
    return _core.to_text(model.info, [int(token) for token in tokens])
