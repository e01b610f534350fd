"""An export's type, its files as other programs read them, GGUF, and the quiz afterwards."""

import itertools
import json
import os
import re
import shlex

import jinja2
import peft
import pytest
import torch
import transformers
from safetensors.torch import load_file

from mdlm.backbones import shards
from mdlm.backbones.lora import add_lora, save_adapter
from mdlm.causal.rendering import Renderer
from tests import templates, tiny
from tests.mdlm.test_backbones import IDS
from tests.workflows.helpers import anaume, read_json, slow
from workflows import runtime
from workflows.export import ollama
from workflows.runtime.local import LocalExecutor

pytestmark = pytest.mark.filterwarnings("ignore:.*(tie_word_embeddings|save_embedding_layers)")


def adapter_on(model, folder, size=0.2, targets=("qkv", "head"), **saving):
    model.save_pretrained(folder / "base", **saving)
    templates.save_tokenizer(folder / "base", "bytes", "may think")
    adapted = add_lora(transformers.AutoModelForCausalLM.from_pretrained(folder / "base"), targets, 4, 4, 0)
    for name, weight in adapted.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=size)
    save_adapter(adapted, folder / "adapter")
    return folder / "adapter"


@pytest.mark.parametrize(("size", "dtype"), [(0.2, torch.bfloat16), (1e-4, torch.float32)])
def test_shards_merge_in_the_bases_type_unless_it_loses_the_adapter(size, dtype, tmp_path, monkeypatch):
    adapter = adapter_on(tiny.model().bfloat16(), tmp_path, size, max_shard_size="4KB")
    base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "base", dtype=torch.float32)
    base.lm_head.weight = torch.nn.Parameter(base.lm_head.weight.clone())
    expected = peft.PeftModel.from_pretrained(base, adapter).merge_and_unload().to(dtype).state_dict()
    monkeypatch.setattr(shards, "_CHUNK", 1000)
    monkeypatch.setattr(transformers.PreTrainedModel, "from_pretrained", None)  # no model may be loaded
    anaume("export", adapter, "--dtype", "auto", "--out", tmp_path / "out")
    index = read_json(tmp_path / "out/model.safetensors.index.json")["weight_map"]
    assert len(set(index.values())) > 2
    torch.testing.assert_close({key: load_file(tmp_path / "out" / index[key])[key] for key in index}, dict(expected))


def test_an_adapter_that_is_more_than_lora_merges_whole_and_says_so(model_folder, tmp_path, capsys):
    config = peft.LoraConfig(target_modules=["q_proj"], use_dora=True, init_lora_weights=False)
    adapted = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(model_folder), config)
    adapted.save_pretrained(tmp_path / "adapter")
    anaume("export", tmp_path / "adapter", "--out", tmp_path / "out")
    assert "the whole model is loaded" in capsys.readouterr().err
    merged = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    torch.testing.assert_close(merged(IDS).logits, adapted(IDS).logits, atol=1e-4, rtol=0)


def test_an_export_has_the_names_that_transformers_4_reads(tmp_path):
    adapter = adapter_on(
        tiny.model(rope_parameters={"rope_type": "default", "rope_theta": 100_000}, is_llama_config=True), tmp_path
    )
    file = tmp_path / "base/tokenizer_config.json"
    file.write_text(json.dumps(read_json(file) | {"extra_special_tokens": ["[MASK]"]}))
    anaume("export", adapter, "--out", tmp_path / "out")
    config, tokenizer = (read_json(tmp_path / "out" / name) for name in ("config.json", "tokenizer_config.json"))
    assert (config["rope_theta"], config["torch_dtype"]) == (100_000, "float32")
    assert tokenizer["tokenizer_class"] == "PreTrainedTokenizerFast" and "extra_special_tokens" not in tokenizer


@pytest.mark.parametrize(("targets", "offered"), [(["qkv", "head"], 1), (["qkv"], 2)])
def test_vllm_decodes_greedily_and_gets_no_adapter_on_the_head(targets, offered, tmp_path):
    model = tiny.model()
    model.generation_config.update(do_sample=True, temperature=0.7, repetition_penalty=1.05)
    anaume("export", adapter_on(model, tmp_path, targets=targets), "--out", tmp_path / "out")
    assert transformers.GenerationConfig.from_pretrained(tmp_path / "base").do_sample
    decoding = read_json(tmp_path / "out/generation_config.json")
    assert {name: each for name, each in decoding.items() if "token" not in name} == {"do_sample": False}
    lines = re.findall("^vllm serve .*", (tmp_path / "out/README.md").read_text("utf-8"), re.MULTILINE)
    commands = [dict(itertools.pairwise(shlex.split(line))) for line in lines]
    assert len(commands) == offered and commands[0]["--dtype"] == "float32"
    for command in commands:
        assert json.loads(command["--override-generation-config"]) == {"temperature": 0}
        assert int(command["--max-model-len"]) == min(model.config.max_position_embeddings, 4096)
        assert command["serve"] == "." or command["--generation-config"] == "."


def as_ollama_renders(modelfile, chat):
    """The few actions of Go's templates that a Modelfile has, put into Jinja."""
    text = modelfile.decode().split('"""')[1]
    for go, own in {
        r"{{ `(.)` }}": r"{{ '\1' }}",
        r"{{ if \.System }}(.*?){{ else }}(.*?){{ end }}": r"{% if system %}\1{% else %}\2{% endif %}",
        r"{{ range \.Messages }}(.*){{ end }}{{ end }}": r"{% for m in chat %}\1{% endif %}{% endfor %}",
        r'{{ (?:(el)se )?if eq \.Role (".*?") }}': r"{% \1if m.role == \2 %}",
        r"\.System": "system",
        r"\.Content": "m.content",
    }.items():
        text = re.sub(go, own, text, flags=re.DOTALL)
    system = "".join(each["content"] for each in chat if each["role"] == "system")
    return jinja2.Template(text, keep_trailing_newline=True).render(chat=chat, system=system)


def turns(*roles):
    return [{"role": role, "content": f"{role}の{at}"} for at, role in enumerate(roles)]


@pytest.mark.parametrize("name", templates.TEMPLATES)
def test_a_modelfile_prompts_as_the_models_own_template(name):
    tokenizer = templates.unigram()
    tokenizer.chat_template = templates.TEMPLATES[name]
    modelfile = ollama.modelfile(renderer := Renderer(tokenizer))
    for chat in (turns("user"), turns("system", "user"), turns("system", "user", "assistant", "user")):
        own = tokenizer.apply_chat_template(
            chat, chat_template=renderer.frame.template, tokenize=False, add_generation_prompt=True
        )
        assert as_ollama_renders(modelfile, chat) == own.removeprefix("<s>")  # which Ollama adds
    assert {b'PARAMETER stop """</s>"""', b"PARAMETER top_k 1", b"PARAMETER repeat_penalty 1"} < {
        *modelfile.splitlines()
    }


def test_a_system_message_that_the_template_refuses_opens_the_prompt():
    tokenizer = templates.unigram()
    tokenizer.chat_template = (
        "{% for m in messages %}{{ raise_exception('no') if m.role == 'system' }}"
        "{{ '{{\"\"\"' + m.content + '{' if m.role == 'user' else m.content + eos_token }}{% endfor %}"
    )
    found = as_ollama_renders(ollama.modelfile(Renderer(tokenizer)), turns("system", "user"))
    assert found == '{{"""systemの0\n\nuserの1{'


def test_a_rounded_export_takes_the_quiz_with_its_own_weights(dataset, model_folder, tmp_path, monkeypatch):
    sizes = ["--passages", 8, "--batch-size", 8, "--epochs", 12, "--lr", 0.05, "--lora-targets", "all-linear", "head"]
    anaume("train", "--data", dataset, "--model", model_folder, "--method", "text", *sizes, "--out", tmp_path / "a")
    chunks = shards.Stored.chunks
    monkeypatch.setattr(
        shards.Stored, "chunks", lambda self, rows=0: chunks(self if rows else self._replace(update=None), rows)
    )
    anaume("export", tmp_path / "a", "--dtype", "float16", "--out", tmp_path / "out")  # which loses the whole adapter
    quiz = read_json(tmp_path / "out/manifest.json")["quiz"]
    assert quiz["export"] == quiz["base"] < quiz["adapter"]
    assert "so 0% of the gain survived" in (tmp_path / "out/README.md").read_text("utf-8")


@slow
def test_a_sweep_in_4_bits_exports_and_tells_what_is_left_of_its_gain(dataset, model_folder, tmp_path, capsys):
    sizes = ["--passages", 24, "--epochs", 1, "--batch-size", 12, "--lr", 0.03, "--limit", 1, "--quiz-passages", 24]
    words = ["--data", dataset, "--model", model_folder, "--method", "text", "--quantize", "4bit", *sizes]
    anaume("sweep", *words, "--out", tmp_path / "sweep")
    anaume("export", tmp_path / "sweep/adapters/method-text", "--out", tmp_path / "out")
    quiz = read_json(tmp_path / "out/manifest.json")["quiz"]
    entries = read_json(tmp_path / "sweep/summary.json")
    reported = [each["value"] for each in entries if each["headline"] and each["metric"] == "quiz_recall"]
    assert [quiz["base"], quiz["adapter"]] == pytest.approx(reported)
    assert f"{quiz['export']:.2f} as exported" in capsys.readouterr().out


def test_on_a_cluster_only_a_worker_reads_the_weights(alone, tmp_path, monkeypatch):
    asked, placements = [], []
    monkeypatch.setenv("RAY_ADDRESS", "127.0.0.1:1")  # which nothing connects to
    monkeypatch.setattr(runtime, "executor_of", lambda config: asked.append(config.local) or LocalExecutor())
    monkeypatch.setattr(LocalExecutor, "map", lambda *given: placements.append(given[-1]))
    monkeypatch.setattr(shards, "safe_open", None)
    anaume("export", alone, "--out", tmp_path, ray=True, code=2)  # since this worker wrote nothing
    assert asked and not any(asked) and [each.workers for each in placements] == [1]
    assert not list(tmp_path.glob("*.safetensors"))


def test_gguf_options_are_checked_before_any_work(alone, dataset, tmp_path, refusal, monkeypatch):
    monkeypatch.setenv("PATH", "")
    out = ["--out", tmp_path / "out"]
    assert "name it with --llama-cpp" in refusal("export", alone, "--format", "gguf", *out)
    assert "needs --format gguf" in refusal("export", alone, "--gguf-type", "f16", *out)
    assert "--format has no meaning" in refusal("export", dataset, "--format", "gguf", *out)
    assert "--format has no meaning" in refusal("export", alone, "--format", "chat", *out)
    (tmp_path / "convert_hf_to_gguf.py").write_text("raise SystemExit('this family is unknown')")
    words = ["export", alone, "--format", "gguf", "--llama-cpp", tmp_path, *out]
    assert "needs llama-quantize" in refusal(*words, "--gguf-type", "q4_k_m")
    assert "convert_hf_to_gguf.py failed: this family is unknown" in refusal(*words)


@pytest.mark.skipif("LLAMA_CPP" not in os.environ, reason="LLAMA_CPP names no clone of llama.cpp")
def test_a_gguf_file_holds_the_merged_weights_and_the_template(tmp_path):
    import gguf

    adapter = adapter_on(tiny.model(), tmp_path)
    for file in (tmp_path / "base").glob("tokenizer*"):
        file.unlink()
    templates.save_tokenizer(tmp_path / "base", "tokenizer.model", "may think")
    anaume("export", adapter, "--out", tmp_path / "plain")
    anaume(
        "export",
        adapter,
        "--format",
        "gguf",
        "--gguf-type",
        "f32",
        "--llama-cpp",
        os.environ["LLAMA_CPP"],
        "--out",
        tmp_path / "out",
    )
    file = gguf.GGUFReader(tmp_path / "out/model.gguf")
    [head] = [each.data.copy() for each in file.tensors if each.name == "output.weight"]
    torch.testing.assert_close(
        torch.from_numpy(head), load_file(tmp_path / "plain/model.safetensors")["lm_head.weight"]
    )
    assert file.fields["tokenizer.chat_template"].contents() == (tmp_path / "plain/chat_template.jinja").read_text(
        "utf-8"
    )
    assert 'assistant\n<think>\n\n</think>\n\n"""' in (tmp_path / "out/Modelfile").read_text("utf-8")
