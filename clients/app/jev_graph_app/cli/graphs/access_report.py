"""Tells what a graph withholds, and which of its nodes a tenant sees."""

from collections.abc import Mapping
from typing import Any

from graph_service.access.guarded import withheld_by
from graph_service.access.tenancy import Tenancy
from graph_service.access.tenant_paths import written
from graph_service.query.profile import Profile
from graph_service.query.profile.sampling import take_profile
from graph_service.settings import StoreSettings
from graph_service.stores import GraphStore
from graph_service.stores.filtering import Filter
from jev_graph_app.cli.output import print_table


async def access_of(store: GraphStore, settings: StoreSettings) -> dict[str, Any]:
    """Ask once the guarded `store` has been read, since a graph knows only the secrets that it has met."""

    async def profile() -> Profile:
        return await take_profile(store, await store.outline(), Filter())

    withheld = [{"owner": at[0], "key": at[1], "kind": kind} for at, kind in sorted(withheld_by(store).items())]
    report: dict[str, Any] = {"withheld": withheld} if withheld else {}
    if tenancy := settings.tenancy:
        _, owned = await Tenancy(tenancy, store, profile).paths()
        labels = sorted((await store.outline()).labels)
        paths = {label: dict.fromkeys((*each.leading, *each.exclusive)) for label, each in owned.items()}
        report["tenancy"] = {
            "label": tenancy.label,
            "paths": {label: [*map(written, paths[label])] for label in paths if label != tenancy.label},
            "shared": [label for label in labels if label in tenancy.shared],
            "absent": [label for label in labels if label not in (*owned, *tenancy.shared)],
        }
    return report


def print_access(report: Mapping[str, Any]) -> None:
    if withheld := report.get("withheld"):
        print()
        print_table(["withheld", "as"], [[f"{each['owner']}.{each['key']}", each["kind"]] for each in withheld])
        print("Only a query that names a government id reads it. store.tables.reveal serves any of these in full.")
    if tenancy := report.get("tenancy"):
        rows = [[tenancy["label"], "itself"]]
        for label, paths in tenancy["paths"].items():
            rows.append([label, "its own, by " + " and ".join(f"[{', '.join(path)}]" for path in paths)])
        rows += [[label, sees] for key, sees in (("shared", "all"), ("absent", "none")) for label in tenancy[key]]
        print()
        print_table(["label", "a tenant sees"], rows)
