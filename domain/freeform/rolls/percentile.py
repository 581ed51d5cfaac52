"""The percentile rules that changed in revision 3, and the definition that a roll is judged by."""

from msgspec.structs import replace

from rollbook.domain.freeform.definition import Band, Definition

_REVISION_2_BANDS = (
    Band("critical success", natural=(1,), success=True, damage="maximum"),
    Band("fumble", natural=(100,), success=False),
    Band("extreme success", share=5, damage="maximum"),
    Band("hard success", share=2),
    Band("regular success", met=True),
)
_LOW_GOAL_FUMBLE = Band("fumble", natural=(96, 97, 98, 99), success=False, goal_below=50)


def upgrade_definition(definition: Definition) -> Definition:
    """Return `definition`, with the current bands if it is the percentile preset of revision 2.

    A campaign stores a copy of its preset, which would otherwise never gain the missing band.
    """
    if definition.name != "Percentile" or definition.bands != _REVISION_2_BANDS:
        return definition
    critical, fumble, *successes = definition.bands
    return replace(definition, bands=(critical, fumble, _LOW_GOAL_FUMBLE, *successes))
