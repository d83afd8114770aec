"""Finding out which program is at an address, and opening its model."""

from contextlib import suppress
from typing import Any

from tui_textgen.engine.errors import TextgenError
from tui_textgen.engine.llm.servers.address import Address
from tui_textgen.engine.llm.servers.connection import Connection, RejectedError
from tui_textgen.engine.llm.servers.llama import LlamaServer
from tui_textgen.engine.llm.servers.model import ServerModel
from tui_textgen.engine.llm.servers.vllm import VllmServer
from tui_textgen.engine.progress import Progress, silent

_SERVERS: dict[str, type[LlamaServer | VllmServer]] = {"llamacpp": LlamaServer, "vllm": VllmServer}
_UNRECOGNISED = RejectedError, LookupError, TypeError


def load_server(address: str, progress: Progress = silent) -> ServerModel:
    connection = Connection(Address.parse(address))
    progress(f"Waiting for {connection.address.name}", 0)
    card: Any = None
    try:
        card = connection.ask("/v1/models")["data"][0]
        program = _SERVERS[card["owned_by"]]
    except _UNRECOGNISED:
        raise _other_program(connection, card) from None
    with connection.reading():
        server = program(connection, card, progress)
        if not server.ends:
            raise connection.error("has no token that ends a text. Choose another model.")
        return ServerModel(server)


def _other_program(connection: Connection, card: Any) -> TextgenError:
    with suppress(*_UNRECOGNISED):
        if connection.ask("/api/version")["version"] and "models" in connection.ask("/api/tags"):
            name = connection.quoted(card["id"]) if card else "NAME"
            return connection.error(
                "is Ollama, which gives too little about each token. On the machine that runs it, open "
                f"the model's own file instead, as ollama:{name}."
            )
    return connection.error(
        "is neither llama-server nor vLLM. Check the port and the path. To learn from a web page, save it "
        "and open the file."
    )
