"""The `probe` scorer: one constant score, for demos and debugging."""

from dataclasses import dataclass

from explorer_service.walk.deciding.decision import Context, Scores, Target


@dataclass(frozen=True)
class ProbeScorer:
    value: float

    async def score(self, context: Context) -> Scores:
        roots = [branch for branch in context.frontier if not branch.steps]
        return Scores(
            self.value,
            allow={(branch.id, group.step): self.value for branch in context.frontier for group in branch.groups},
            expand={(branch.id, branch.seed.node_id): self.value for branch in roots},
            answer={Target(branch.id): self.value for branch in context.frontier if branch.steps},
            model="probe",
        )
