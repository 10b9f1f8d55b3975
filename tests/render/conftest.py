import os
import shutil

import browsers
import pytest

PROGRAMS = {
    "chromium": (os.environ.get("CHROMIUM", "chromium"), "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, lacking, tmp_path_factory):
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if program is None:
        lacking(f"{request.param} is not installed")
    with getattr(browsers, request.param)(program, tmp_path_factory.mktemp("browser")) as running:
        yield running
