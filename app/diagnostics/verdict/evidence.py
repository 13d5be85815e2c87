"""What a model's scores contribute to its verdict, and the sentences that the tasks share."""

from dataclasses import dataclass, field

from svmd.app.models.schemas import ModelSummary

FEW_ROWS = 100  # below this, a cross-validated score is called rough
OVERFIT_GAP = 0.1  # the training score minus the cross-validated one, above which the model overfits
SCHEMES = {
    "stratified": "{} stratified folds of shuffled rows",
    "shuffled": "{} folds of shuffled rows",
    "grouped": "{} grouped folds",
    "time": "{} folds in time order",
    "given": "the {} given folds",
}
NO_FOLDS = "It was trained with no folds."
NESTED = "The folds are nested around the tuning, so the score owes nothing to it."
OPTIMISTIC = "That is optimistic, since tuning chose the model on the same folds."
RESEMBLE = "These figures hold only for rows that resemble the training data."


@dataclass(frozen=True)
class Doubt:
    """A reason to withhold a good verdict."""

    sentence: str
    advice: str


@dataclass
class Evidence:
    quality: str  # what an evaluation would measure: accuracy, error or quality
    sentences: list[str] = field(default_factory=list)
    weaknesses: list[Doubt] = field(default_factory=list)  # what the model was measured to do badly
    gaps: list[Doubt] = field(default_factory=list)  # what was not measured, or only roughly
    hints: list[str] = field(default_factory=list)  # what to try if there is no doubt, the best first

    def add_untested(self) -> None:
        self.sentences.append(NO_FOLDS)
        self.gaps.append(
            Doubt(
                "Training raised no alarm, but this model is untested on new rows.",
                f"To measure its {self.quality}, train with folds=5 or evaluate it on rows that it has not "
                "seen.",
            )
        )

    def add_tuning(self, model: ModelSummary) -> None:
        if model.scores and model.scores.nested:
            self.sentences.append(NESTED)
        elif model.tuning and len(model.tuning.cells) > 1:
            self.sentences.append(OPTIMISTIC)
            self.hints.append("Add outer_folds=5, for a score that owes nothing to the tuning.")

    def add_overfit(self, model: ModelSummary, sentence: str) -> None:
        self.sentences.append(sentence)
        self.hints.append("Add rows." if model.tuning else improvement(model))

    def add_caveats(self, n_rows: int) -> None:
        self.sentences.append(RESEMBLE)
        if n_rows < FEW_ROWS:
            rough = "Training raised no alarm, but with so few rows the score is rough."
            self.gaps.append(Doubt(rough, "Add rows, or evaluate it on more that it has not seen."))


def improvement(model: ModelSummary) -> str:
    """The usual way to a better model."""
    if model.algorithm == "adaboost":
        return "Compare other values of depth and rounds, with early_stopping=true."
    if model.tuning and model.parameters.landmarks:
        return "Raise landmarks, or add columns that say more about the target."
    if model.tuning:
        return "Add rows, or columns that say more about the target."
    if model.decision and model.decision.rule:
        return "Train with tune=true and metric=auc, so that the threshold has a better ranking to cut."
    return "Train with tune=true."


def name_folds(model: ModelSummary) -> str:
    """Such as "5 grouped folds". Release 0.1.0 stored no scheme, and had only one."""
    if model.scores:
        scheme, count = model.scores.scheme, model.scores.folds
    else:
        assert model.validation is not None
        scheme, count = "stratified", model.validation.folds
    if count == model.n_rows:
        return f"{count:,} leave-one-out folds"
    phrase = SCHEMES.get(scheme, "{} folds").format(f"{count:,}")
    return phrase.replace("folds", "fold") if count == 1 else phrase
