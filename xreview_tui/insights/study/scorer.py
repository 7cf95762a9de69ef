"""A small local language model, read through the probabilities of its next token."""

import math
import os
from hashlib import file_digest, sha256
from importlib.util import find_spec
from pathlib import Path

from msgspec import Struct

from xreview_tui.core.errors import XreviewError
from xreview_tui.core.text import one_line

INSTALL_HINT = 'Install the extra with `pip install ".[allocator]"` in xreview\'s folder.'
PROMPT = (
    "A code review is about to run. This is all that is known about the work:\n\n{metadata}\n\n"
    "A review is safe to skip if it would find no defect that matters. "
    "Is this review safe to skip? Answer Yes or No."
)

_MODEL_FILES = (".json", ".safetensors", ".txt", ".model", ".jinja")
_LEAST_MASS = 0.05


class Pin(Struct, frozen=True):
    model: str  # a hub name, or a folder
    revision: str  # the hub's commit, or a hash of the folder's files
    prompt: str


class ScoringFailed(Exception):
    """The model gave no score for one review. That is recorded, and is never a skip."""


def is_installed() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers"))


def _unavailable(model: str, cause: object) -> XreviewError:
    return XreviewError(
        "scorer_unavailable",
        f"Cannot load {model}: {one_line(str(cause), 300).rstrip('.')}.",
        "Check its name, its revision and the network." if is_installed() else INSTALL_HINT,
    )


def _locate(model: str, revision: str | None) -> tuple[Path, str]:
    """The folder with the model's files, and the revision that they are of."""
    if os.path.isabs(model):
        digest = sha256()
        for file in sorted(Path(model).iterdir()):
            if file.suffix in _MODEL_FILES:
                with file.open("rb") as data:
                    digest.update(os.fsencode(file.name) + file_digest(data, "sha256").digest())
        return Path(model), f"sha256:{digest.hexdigest()}"
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    if revision or not os.isatty(2):  # A pinned revision is nearly always in the cache already.
        disable_progress_bars()
    wanted = [f"*{suffix}" for suffix in _MODEL_FILES]
    folder = Path(
        snapshot_download(model, revision=revision, allow_patterns=wanted, ignore_patterns="*/*")
    )
    return folder, folder.name


class Scorer:
    def __init__(self, model: str, revision: str | None, prompt: str = PROMPT) -> None:
        if not is_installed():
            raise _unavailable(model, "the allocator extra is not installed")
        try:
            folder, found = _locate(model, revision)
            self._load_model(folder)
        except Exception as error:  # The libraries raise a dozen kinds, for one and the same fix.
            raise _unavailable(model, error) from error
        self.pin = Pin(model, found, prompt)

    def _load_model(self, folder: Path) -> None:
        """Load the language model and its tokenizer, running none of the model's code."""
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer
        from transformers.utils import logging

        logging.disable_progress_bar()
        torch.set_num_threads(1)  # It runs beside the developer's own work.
        # Neither a model's own code nor pickled weights are ever run.
        safely = {"trust_remote_code": False, "local_files_only": True}
        self._tokenizer = AutoTokenizer.from_pretrained(folder, **safely)
        model = AutoModelForCausalLM.from_pretrained(folder, use_safetensors=True, **safely)
        self._model = model.float().eval()
        self._yes, self._no = self._tokens("yes"), self._tokens("no")

    def _tokens(self, word: str) -> list[int]:
        spellings = [gap + case for gap in ("", " ") for case in (word, word.title(), word.upper())]
        encoded = [self._tokenizer.encode(text, add_special_tokens=False) for text in spellings]
        if not (whole := {tokens[0] for tokens in encoded if len(tokens) == 1}):
            raise ValueError(f"it has no single token for {word!r}")
        return sorted(whole)

    def score(self, metadata: str) -> float:
        """Return the model's P(yes) / (P(yes) + P(no)) that the review is safe to skip."""
        import torch

        question = self.pin.prompt.replace("{metadata}", metadata)
        text = f"{question}\nAnswer:"
        try:
            if chat := bool(self._tokenizer.chat_template):
                text = self._tokenizer.apply_chat_template(
                    [{"role": "user", "content": question}],
                    tokenize=False,
                    add_generation_prompt=True,
                    enable_thinking=False,  # Qwen3's next token would be <think>.
                )
            tokens = self._tokenizer(text, add_special_tokens=not chat, return_tensors="pt")
            with torch.inference_mode():
                chances = self._model(input_ids=tokens["input_ids"]).logits[0, -1].softmax(-1)
        except Exception as error:
            raise ScoringFailed(one_line(repr(error))) from error
        return share_of_yes(float(chances[self._yes].sum()), float(chances[self._no].sum()))


def share_of_yes(yes: float, no: float) -> float:
    if not (math.isfinite(yes + no) and yes + no >= _LEAST_MASS):
        raise ScoringFailed(f"the model put only {yes + no:.1%} on Yes and No together")
    return yes / (yes + no)


def pinned(pin: Pin) -> Scorer:
    """Load the scorer that a study froze. Refuse if its files have changed."""
    scorer = Scorer(pin.model, pin.revision, pin.prompt)
    if scorer.pin != pin:
        raise XreviewError(
            "scorer_changed",
            f"{pin.model} has changed since the study was frozen.",
            "Put back the files that were there, or freeze a new study with --new.",
        )
    return scorer
