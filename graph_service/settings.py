"""The graph service's settings."""

from graph_service.naming import Naming
from service_runtime.settings import EncoderSettings, Positive, ServerSettings, Settings


class SeedSettings(Settings):
    resolver: str = "lexical"
    embedding: bool = False
    encoder: EncoderSettings = EncoderSettings()
    max_embedded_nodes: Positive = 200_000


class StoreSettings(Settings):
    """One graph: where it is, and how to read it."""

    source: str = ""
    adapter: str = "auto"
    naming: Naming = Naming()
    glosses: dict[str, str] = {}  # noqa: RUF012
    seeds: SeedSettings = SeedSettings()


class GraphServerSettings(ServerSettings):
    listen: str = "127.0.0.1:50051"
    max_text_bytes: Positive = 8_192
    max_ids: Positive = 100_000
