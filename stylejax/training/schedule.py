"""What a stage of training is told, how far it has come, and the rate that follows from both."""

from dataclasses import dataclass, field

SCHEDULES = ("plateau", "linear")
_LINEAR_DECAY_SHARE = 0.7


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    warmup: int
    schedule: str
    evaluate_every: int
    plateau_patience: int
    plateau_factor: float
    patience: int
    average: int
    accumulate: int = 1


@dataclass
class Progress:
    """All of a run's state that is not an array. It is saved as JSON with each checkpoint."""

    step: int = 0
    stale: int = 0  # evaluations since the best one
    plateaus: int = 0
    best: list[list] = field(default_factory=list)  # [dev score, step], best first
    history: list[dict[str, float]] = field(default_factory=list)
    loss: float = 0.0  # summed since the last evaluation
    tokens: float = 0.0

    def rate(self, plan: Schedule) -> float:
        rate = plan.learning_rate * min(1, (self.step + 1) / max(1, plan.warmup))
        if plan.schedule == "linear":
            return rate * min(1, (1 - self.step / plan.steps) / _LINEAR_DECAY_SHARE)
        return rate * plan.plateau_factor**self.plateaus

    def record(self, score: float, plan: Schedule) -> bool:
        """Notes a dev score, and says whether these parameters are among the best."""
        self.stale = 0 if not self.best or score > self.best[0][0] else self.stale + 1
        if self.stale and self.stale % plan.plateau_patience == 0:
            self.plateaus += 1
        self.history.append({"step": self.step, "dev": score})
        if self.tokens:
            self.history[-1]["loss"] = self.loss / self.tokens
        self.loss = self.tokens = 0.0
        entry = [score, self.step]
        self.best = sorted([*self.best, entry], key=lambda best: -best[0])[: plan.average]
        return entry in self.best

    def is_over(self, plan: Schedule) -> bool:
        return self.step >= plan.steps or 0 < plan.patience <= self.stale
