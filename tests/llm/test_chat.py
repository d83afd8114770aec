import shlex

import pytest
from driver import headless, playground
from hypothesis import given
from hypothesis import strategies as st
from llama import write_gguf

import tui_textgen as tt
from tui_textgen.engine.llm.chat import messages_of, transcript_of
from tui_textgen.engine.settings import ChatOptions

LINES = st.sampled_from(["", "Hi", "[user]", " [System] ", "\\[user]", "\\", "\\\\", "[user] said", "a\\"])
MESSAGES = st.fixed_dictionaries(
    {"role": st.sampled_from(["user", "assistant"]), "content": st.lists(LINES, max_size=4).map("\n".join)}
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    pytest.importorskip("llama_cpp", reason="the gguf extra is not installed")
    return str(write_gguf(tmp_path_factory.mktemp("chat") / "tiny.gguf"))


def read(model, prompt, **options):
    """The text of the tokens that the model reads, without the spaces that its tokenizer adds."""
    context = tt.next_token(tt.load_model(model), prompt, **options).context
    return "".join(context).replace(" ", "").replace("<|im_start|>", "<").replace("[EoS]\n", ">")


@given(st.lists(MESSAGES, min_size=1, max_size=4))
def test_any_messages_come_back_from_their_transcript(messages):
    assert messages_of(transcript_of(messages)) == messages


def test_a_transcript_as_people_type_it():
    typed = "\n[System] \r\nBe brief.\r\n\r\n[USER]\r\nOne\r\n\r\n"
    assert messages_of(typed) == [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "One"},
    ]
    assert messages_of("What is\n[user]\n") == [{"role": "user", "content": "What is\n[user]\n"}]


def test_the_template_is_used_unless_that_is_refused(model):
    assert read(model, "fog") == "<user\nfog><assistant\n"
    assert read(model, "fog", system="sea") == "<system\nsea><user\nfog><assistant\n"
    assert read(model, "fog", chat=False) == "fog"
    turns = [{"role": role, "content": text} for role, text in (("user", "a"), ("assistant", "pen"))]
    assert read(model, turns) == "<user\na><assistant\npen"
    assert read(model, [*turns, turns[0]]) == "<user\na><assistant\npen><user\na><assistant\n"


def test_the_text_is_the_reply_alone(cli, model):
    common = (
        "generate",
        model,
        "-n",
        1,
        "--prompt",
        "The lighthouse",
        "--max-tokens",
        5,
        "--seed",
        1,
        "--json",
    )
    assert "lighthouse" not in cli(*common).json[0]["text"] and len(cli(*common).json[0]["tokens"]) <= 5
    assert cli(*common, "--no-chat").json[0]["text"].startswith("The lighthouse")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pen", "--system", "x"], "--system needs a model with a chat template"),
        (["pen", "--chat"], "--chat needs a model with a chat template"),
        (["pen", "--device", "cpu"], "--device is for a pretrained model"),
        (["MODEL", "--no-chat", "--system", "x"], "--system is for a chat"),
        (["MODEL", "--system", "x", "--prompt", "[system]\ny\n[user]\nz"], "leave out --system"),
        (["MODEL", "--prompt", "[system]\ny"], "[user]"),
        (["MODEL", "--prompt", "x" * 300], "context window"),
    ],
)
def test_mistakes_are_named(cli, model, arguments, cause):
    result = cli("generate", *(model if each == "MODEL" else each for each in arguments))
    assert result.status == 1 and cause in result.err


def test_bad_messages_are_named(model):
    with pytest.raises(tt.TextgenError, match="needs a role"):
        tt.generate(tt.load_model(model), prompt=[{"role": "tool", "content": "x"}])
    with pytest.raises(tt.TextgenError, match="chat template"):
        tt.generate(tt.NgramModel(tt.read("pen")), prompt=[{"role": "user", "content": "x"}])


@pytest.mark.parametrize("prompt", ["fog", "[user]\nfog\n[assistant]\nsea\n[user]\ncat"])
def test_the_copied_command_gives_the_streams_reply(cli, model, prompt):
    with headless(model, prompt=prompt, chat=ChatOptions(system="lamp"), max_tokens=6) as session:
        (reply,), command = session.write(1), shlex.split(session.generate_command())
    assert command[command.index("--system") + 1] == "lamp" and prompt in command
    assert cli(*command[1:], "-n", 1, "--json").json[0]["text"] == reply


async def test_a_reply_is_kept_and_answered(model):
    async with playground(model, prompt="fog", max_tokens=3, temperature=0) as ui:
        stream, document = ui.session.stream, ui.session.document
        await ui.sees("Chat", "[system]", "[user]")
        await ui.press("a")
        await ui.sees("No reply is finished yet")
        while not stream.history.items:
            await ui.until(lambda: stream.is_ready)
            await ui.press(".")
        reply = stream.history.sentences[0].text
        await ui.press("a")
        await ui.sees("[assistant]", "Type a message")
        await ui.press("c", "a", "t", "escape")
        await ui.settled()
        messages = messages_of(document.prompt_text)
        assert [each["role"] for each in messages] == ["user", "assistant", "user"]
        assert messages[2]["content"] == "cat" and len(messages[1]["content"]) == len(reply)
        await ui.press("a")
        await ui.sees("an earlier version")
        await ui.press("d")
        await ui.sees("Tokens sent", "<|im_start|>", "<|im_end|>")
        await ui.press("i")
        await ui.sees("1 <s>", "3 <|im_start|>")
        await ui.press("escape")
        await ui.command("chat template")
        await ui.sees("Prompt", "Stream · “cat”")
        await ui.press("ctrl+z")
        await ui.sees("[assistant]")


async def test_an_ngram_model_shows_its_tokens_too():
    async with playground(prompt="I own") as ui:
        await ui.press("a", "d")
        await ui.sees("3 tokens", "[SoS]Iown")
