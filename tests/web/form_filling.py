"""Fills in a control's form, as docs/room-api.md describes.

Throughout, `answers` has one list of strings for each field of `control`.
"""


def get_default_answers(control):
    """Return each field's default, or an arbitrary answer for a required field that has none."""
    return [_get_default_answer(field) for field in control.get("fields", ())]


def _get_default_answer(field):
    if field.get("chosen"):
        return list(field["chosen"])
    if field.get("value") or field.get("optional"):
        return [field.get("value", "")]
    return [field["options"][0]["value"] if field["kind"] in ("choice", "several") else "1"]


def iter_answer_variants(control, sample_texts):
    """Yield the default answers, then vary each field over its options or `sample_texts`."""
    defaults = get_default_answers(control)
    yield defaults
    for index, field in enumerate(control.get("fields", ())):
        options = [option["value"] for option in field.get("options", ())]
        alternatives = [[option] for option in options]
        if field["kind"] == "several":
            alternatives.append(options)
        elif field["kind"] != "choice":
            alternatives += [[text] for text in sample_texts]
        for alternative in alternatives:
            yield [*defaults[:index], alternative, *defaults[index + 1 :]]


def build_form_body(control, answers):
    """Return the submission that `answers` to `control` stand for."""
    return {"action": control["action"], "values": _build_form_values(control, answers)}


def _build_form_values(control, answers):
    values = dict(control.get("values", {}))
    for field, answer in _iter_nonempty_answers(control, answers):
        if "key" not in field:
            values[answer] = True
        elif field.get("joins"):
            values[field["key"]][-1] += field.get("before", "") + answer
        else:
            values.setdefault(field["key"], []).append(field.get("before", "") + answer)
    return values


def iter_visible_fields(control, answers):
    """Yield `(field, field_answers)` for each field whose `when` condition `answers` satisfy."""
    first_answer_by_label = {}
    for field, field_answers in zip(control.get("fields", ()), answers, strict=True):
        label, enabling_values = field.get("when", ("", ()))
        if not label or first_answer_by_label.get(label) in enabling_values:
            first_answer_by_label.setdefault(field["label"], next(iter(field_answers), ""))
            yield field, field_answers


def _iter_nonempty_answers(control, answers):
    for field, field_answers in iter_visible_fields(control, answers):
        for answer in filter(None, field_answers):
            yield field, answer
