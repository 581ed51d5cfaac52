"""The form for each kind of file that the GM can upload."""

from msgspec.structs import replace

from rollbook.application.commands.forms import Control, Field, Option

_ENCODING_FIELD = Field(
    "Encoding", "text", "encoding", optional=True, hint="Like cp1250", folded=True
)
_COLUMNS_FIELD = Field("Columns", "pairs", "column", optional=True, hint="Its heading", folded=True)


def _build_choice_field(
    label: str, key: str, labels_by_value: dict[str, str], *, folded: bool = False
) -> Field:
    options = tuple(Option(*item) for item in labels_by_value.items())
    return Field(label, "choice", key, options=options, optional=True, folded=folded)


CHARACTERS_FORM = Control(
    "Import characters",
    "characters",
    fields=(
        Field(
            "File",
            "file",
            "file",
            hint="TOML, or a spreadsheet with a Name column and a column for each stat",
        ),
        _build_choice_field(
            "For the players",
            "hidden",
            {"": "As the file says", "1": "All hidden until I reveal them"},
        ),
        _COLUMNS_FIELD,
        Field("Leave out", "text", "ignore", optional=True, hint="Class, Age", folded=True),
        _ENCODING_FIELD,
    ),
)

CREATURES_FORM = replace(
    CHARACTERS_FORM,
    fields=(
        Field(
            "File",
            "file",
            "file",
            hint="Foundry actors or a world; monsters from Open5e or 5e-database; TOML; or a "
            "spreadsheet with a Name column and a column for each stat",
            accepts_directory=True,
            accepts_several=True,
        ),
        _build_choice_field(
            "Import as", "templates", {"": "Characters", "1": "Templates, to add by name later"}
        ),
        *CHARACTERS_FORM.fields[1:],
    ),
)

ROLLS_FORM = Control(
    "Import old rolls and fights",
    "rolls",
    fields=(
        Field(
            "File",
            "file",
            "file",
            hint="A Foundry world or its zip; a log from Fantasy Grounds, Roll20 or Discord; or a "
            "spreadsheet of rolls",
            accepts_directory=True,
        ),
        _build_choice_field(
            "Publish hit points",
            "publish-damage",
            {"": "No", "1": "Yes, even those that only the GM saw"},
        ),
        _build_choice_field(
            "Visibility",
            "visibility",
            {
                "": "As the file marks them",
                "public": "Public, unless marked secret",
                "gm": "For the GM alone",
            },
        ),
        Field(
            "Sides of the die",
            "number",
            "sides",
            optional=True,
            hint="If the file names none",
            folded=True,
        ),
        Field(
            "Who rolled", "text", "by", optional=True, hint="If the file names nobody", folded=True
        ),
        _build_choice_field(
            "Order of dates",
            "date-order",
            {"": "As the file shows", "dmy": "Day first", "mdy": "Month first"},
            folded=True,
        ),
        Field("Sheet", "text", "sheet", optional=True, hint="Of a workbook", folded=True),
        _COLUMNS_FIELD,
        _ENCODING_FIELD,
    ),
)

NEW_CAMPAIGN_FORM = replace(ROLLS_FORM, label="Import", action="campaign")

DEFINITIONS_FORM = Control(
    "Load definitions",
    "definitions",
    fields=(Field("File", "file", "file", hint="A TOML file"), _ENCODING_FIELD),
)
