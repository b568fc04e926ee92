"""What a result must say about how its rows were read."""

from collections.abc import Iterator

from cutline.errors import option
from cutline.inputs.classes import listed
from cutline.inputs.labels import in_order
from cutline.sources.batch import ID, OUTPUT_ROLES, TRUTH, Field
from cutline.sources.coding.census import Census
from cutline.sources.coding.task import ClassCodes
from cutline.sources.rows import Model


def on_rows(census: Census) -> Iterator[str]:
    plan = census.plan
    yield from plan.notes
    if len(plan.tables) > 1 and plan.source and ID not in plan.specs:
        yield (
            f"The rows of {' and '.join(plan.tables)} were paired by position. "
            f"If their orders may differ, pair them with {option('id')}."
        )
    lacks_only_labels = census.strata and not any(
        count for (_, _, role), count in census.gaps.items() if role != "truth"
    )
    if len(plan.models) > 1 and census.dropped and not lacks_only_labels:
        counts = [
            f"{count:,} in the output of {plan.models[owner].name}"
            if role in OUTPUT_ROLES
            else f"{count:,} in the {role}" + f" of {plan.owners[owner]}" * (len(plan.tables) > 1)
            for (_, owner, role), count in census.gaps.items()
            if count
        ]
        yield (
            f"Missing values: {', '.join(counts)}. Those rows are left out for every model, "
            "which flatters one that lacks its hardest rows."
        )
    for number, count in sorted(census.unanswered.items()):
        yield (
            f"{plan.models[number].name if len(plan.models) > 1 else 'The model'} has no output "
            f"for {count:,} of {census.rows:,} rows. They count as wrong, since leaving them out "
            "could pass a model that skips its hardest rows."
        )
    if census.unknown:
        yield (
            f"The truth lacks {sum(census.unknown.values()):,} labels. Each is left out of its "
            "own label's metrics only."
        )
    if census.ignored:
        ignored = listed(plan.spec(TRUTH).ignore or ())
        yield (
            f"Left out {census.ignored:,} of {census.rows + census.ignored:,} rows, whose truth is "
            f"{ignored}."
        )


def on_outputs(census: Census, classes: ClassCodes, models: list[Model]) -> Iterator[str]:
    for number, model in enumerate(models):
        whose = f" of {model.name}" * (len(models) > 1)
        if model.logits:
            yield (
                f"The scores{whose} are read as logits: each class is scored by its log-odds under "
                "softmax, where 0 is a probability of 0.5. To take them as they are, use "
                "logits=False (--no-logits)."
            )
        if Field("top_score", number) in census.plan.copies and not classes.is_pair:
            yield (
                f"With more than two classes, the top score{whose} gives no class's score, so "
                "there are no areas."
            )
        answers = census.labels.get(Field("predicted", number), {})
        if off_list := answers.keys() & classes.off_list:
            yield (
                f"The answers{whose} that name no class count as wrong: "
                f"{listed(in_order(off_list), 3)}."
            )
