import shutil

import pytest

from web.story import tell
from zkbench_ledger.web import install_libraries, write_site

_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """Tests may read it, and change only copies."""
    return tell(tmp_path_factory.mktemp("story") / "home")


@pytest.fixture(scope="module")
def browser():
    """It ends with its module, since its event loop would break later tests that run one."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("chromium is not on PATH")
    if warnings := install_libraries():
        pytest.skip(warnings[0])
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program, args=_QUIET.split())
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def built(story, tmp_path_factory):
    """The story's static site."""
    folder = tmp_path_factory.mktemp("host") / "under-a-prefix"
    write_site(story.ledger, folder)
    return folder
