"""The Play screen's keys."""

from textual.binding import Binding, BindingType

PLAY_KEYS: list[BindingType] = [
    # With priority, so that letters typed right after it already go to the editor.
    Binding("e", "edit", "edit", priority=True, tooltip="Edit the corpus"),
    Binding("space", "pause", "pause", tooltip="Pause or resume the stream"),
    Binding("full_stop", "step", "step", tooltip="Draw one token"),
    Binding("p", "ask('prompt')", "prompt", tooltip="Set a prompt"),
    Binding("t", "train", "train", tooltip="Start or stop training word vectors"),
    Binding("slash", "ask('find')", "find", tooltip="Find a word in the heatmap"),
    Binding("z", "zoom(1)", "zoom", key_display="z x", tooltip="Zoom the heatmap in"),
    Binding("x", "zoom(-1)", show=False, tooltip="Zoom the heatmap out"),
    Binding("f", "follow", show=False, tooltip="Let the heatmap's cursor follow the stream, or stop it"),
    Binding("greater_than_sign", "speed(1)", show=False, tooltip="Stream faster"),
    Binding("less_than_sign", "speed(-1)", show=False, tooltip="Stream slower"),
    Binding("c", "hand_over('copy')", show=False, tooltip="Copy the selected or newest sentence"),
    Binding("w", "hand_over('save_stream')", show=False, tooltip="Write the stream's sentences to a file"),
    Binding("k", "chain", "chain", tooltip="The sampler chain: bias, penalty, top-k, top-p, min-p, typical"),
    Binding("i", "steer", "steer", tooltip="Steer the sentence: inspect and pick its tokens"),
    Binding("v", "pin", "compare", tooltip="Pin these settings to compare against, or unpin them"),
    Binding("s", "sweep", "sweep", tooltip="Sweep the temperature, to find a good one"),
    Binding("n", "talk('change_constraints')", show=False, tooltip="Require new sentences, words or lengths"),
    Binding(
        "l",
        "score",
        show=False,
        priority=True,
        tooltip="Score a sentence: its likelihood, token by token",
    ),
    Binding(
        "j",
        "hand_over('jump')",
        show=False,
        tooltip="Jump to the sentence's longest copied run in the corpus",
    ),
    Binding(
        "y",
        "hand_over('copy_command')",
        show=False,
        tooltip="Copy the command that generates these sentences",
    ),
    Binding("escape", "close_views", show=False, tooltip="Back to the four panes"),
    Binding("ctrl+g", "ask('go_to_page')", show=False, tooltip="Go to a page of the corpus"),
]
