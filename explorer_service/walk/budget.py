"""What a run may spend, and what it has spent."""

from dataclasses import dataclass

from service_runtime.settings import Positive, Seconds, Settings


class Budget(Settings):
    max_nodes: Positive = 50
    max_visited: Positive = 2_000
    max_depth: Positive = 4
    max_rounds: Positive = 6
    timeout_seconds: Seconds = 30
    max_model_requests: Positive = 200
    max_input_tokens: Positive = 500_000
    max_rows: Positive = 1_000


class BudgetExhaustedError(Exception):
    """The budget named in the message has no room for another model request."""


@dataclass
class Meter:
    """Counts a run's use of a hosted model. Call `reserve` before each request, and `settle` after it."""

    budget: Budget
    requests: int = 0
    tokens: int = 0
    _reserved: int = 0

    def reserve(self, estimated_tokens: int) -> None:
        if self.requests >= self.budget.max_model_requests:
            raise BudgetExhaustedError("max_model_requests")
        if self.tokens + self._reserved + estimated_tokens > self.budget.max_input_tokens:
            raise BudgetExhaustedError("max_input_tokens")
        self.requests += 1
        self._reserved += estimated_tokens

    def settle(self, estimated_tokens: int, billed_tokens: int) -> None:
        self._reserved -= estimated_tokens
        self.tokens += billed_tokens

    @property
    def exhausted(self) -> bool:
        return self.requests >= self.budget.max_model_requests or self.tokens >= self.budget.max_input_tokens
