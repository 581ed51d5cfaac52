"""Imported by the fork server, to do once the work that every forked program would repeat."""

import gc

from rollbook.domain.system_registry import SYSTEM_NAMES
from rollbook.ledger.codec import get_codec
from rollbook.projections.pages import get_template_environment

for system_name in SYSTEM_NAMES:
    get_codec(system_name)

_environment = get_template_environment()
for template_name in _environment.list_templates(extensions=["html"]):
    _environment.get_template(template_name)

gc.freeze()  # A collection in a forked process would copy every page that these objects are in.
