"""The allocator on a real language model: `make test-model`."""

import os
import shutil
from pathlib import Path

import pytest

from tests.insights.seeding import change, seed
from xreview_tui.insights.study.scorer import Scorer
from xreview_tui.insights.study.store import open_study

pytestmark = pytest.mark.model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# Taken now, since each test starts with an empty environment.
_TO_REACH_THE_HUB = {"HF_HOME": str(Path.home() / ".cache" / "huggingface")} | {
    name: value
    for name, value in os.environ.items()
    if name.upper().startswith(("HF_", "SSL_CERT_"))
    or name.upper().endswith(("_PROXY", "_CA_BUNDLE"))
}


@pytest.fixture(autouse=True)
def hub(scratch):
    os.environ.update(_TO_REACH_THE_HUB)


def test_a_study_pins_the_hubs_commit_and_scores_from_metadata(project):
    ctx = project.context()
    pin = project.json("study", "freeze", "--model", MODEL)["plan"]["scorer"]
    assert len(bytes.fromhex(pin["revision"])) == 20
    for diff in (change("README.md", 1), change("db/migrations/1.sql", 900), change("NEWS.md", 1)):
        seed(ctx, diff=diff)

    status = project.json("study", "report")["status"]
    assert (status["scored"], status["scoring_failures"], status["labelled"]) == (3, 0, 3)
    small, large, same_metadata = (score.model for score in open_study(ctx).scores)
    assert 0 < small < 1
    assert small == pytest.approx(same_metadata) != large


def test_the_score_is_the_chance_of_yes_with_which_the_model_would_start_its_reply():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    question = "Is Paris the capital of France? Answer Yes or No."
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    chat = tokenizer.apply_chat_template(
        [{"role": "user", "content": question}],
        add_generation_prompt=True,
        return_tensors="pt",
        return_dict=True,
    )
    model = AutoModelForCausalLM.from_pretrained(MODEL).float()
    reply = model.generate(
        **chat, max_new_tokens=1, output_logits=True, return_dict_in_generate=True
    )
    chances, tokens = reply.logits[0][0].softmax(-1).topk(500)
    words = [tokenizer.decode(token).strip().lower() for token in tokens]
    yes, no = (
        sum(chance for chance, word in zip(chances.tolist(), words, strict=True) if word == wanted)
        for wanted in ("yes", "no")
    )
    score = Scorer(MODEL, None, "{metadata}").score(question)
    assert score == pytest.approx(yes / (yes + no), abs=0.005)


def test_a_folder_is_pinned_by_its_files(project, scratch):
    from huggingface_hub import snapshot_download

    cached = snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors"])
    folder = shutil.copytree(cached, scratch / "model")
    project.json("study", "freeze", "--model", folder)
    seed(project.context())
    assert project.json("study", "status")["scored"] == 1

    with (folder / "config.json").open("a") as config:
        config.write("\n")
    seed(project.context())
    assert "has changed" in project.json("study", "status", code=3)["problem"]


def test_a_folder_without_a_model_freezes_nothing(project, scratch):
    assert project.refused("study", "freeze", "--model", scratch / "home") == "scorer_unavailable"
    assert project.refused("study", "status") == "no_study"
