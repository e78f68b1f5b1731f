"""The report's run viewer, in a real browser."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import eesim

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
ODD = '</script><b>x</b>&amp;%{y}<img src=x onerror="document.title=1">'

pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    agents = {ODD: {"preset": "recommended", "policy": {"optimism": 0.01}}}
    agents["thermostat"] = {"controller": {"heat_c": 20, "cool_c": 26}}
    scenario = {"extends": "household-fitted", "hours": 24, "replications": 2, "agents": agents}
    scenario |= {"world": {"building": "rc"}, "policy_value_every_steps": 0}
    out = tmp_path_factory.mktemp("viewer") / "out"
    results = eesim.run(scenario, out=out, agents=list(agents), jobs=1, progress=False)
    results.report()
    return results


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        options = ["--disable-background-networking", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=BROWSER, args=options)


@pytest.mark.parametrize("width", [360, 1280])
def test_it_draws_zooms_and_tells_a_question(results, browser, width):
    page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
    complaints, requests = [], []
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: requests.append(request.url))
    address = (results.folder / "report.html").as_uri()
    page.goto(address)
    page.select_option("#viewer-replication", index=1)
    page.select_option("#viewer-first", ODD)
    page.select_option("#viewer-second", "thermostat")
    plot = page.locator("#viewer-plot")
    plot.scroll_into_view_if_needed()

    drawn = plot.evaluate("plot => plot.data.map(trace => [trace.name, trace.y])")
    indoors = [values[:-1] for name, values in drawn if name == "indoor"]
    for agent, values in zip((ODD, "thermostat"), indoors, strict=True):
        stored = results.steps(agent=agent, replication=1).indoor_c.tolist()
        assert values == pytest.approx(stored, abs=0.001)
    assert [name for name, _ in drawn].count("outdoor") == 1
    assert {"heat to", "cool to", "price"} <= {name for name, _ in drawn}
    assert "home" in plot.locator(".y2tick").all_text_contents()

    first = results.queries(agent=ODD, replication=1, status="answered", requested=True).iloc[0]
    mark = plot.locator(".point").first.bounding_box()
    page.mouse.move(mark["x"] + mark["width"] / 2, mark["y"] + mark["height"] / 2)
    label = plot.locator(".hovertext").text_content().replace(" ", "")
    for words in (ODD, first.wording, f"Answer:{first.reply}", "Delay:", f"value:{first.evoi:.4g}"):
        assert words.replace(" ", "") in label

    area = plot.locator(".nsewdrag").first.bounding_box()
    page.mouse.move(area["x"] + area["width"] / 4, area["y"] + 20)
    page.mouse.down()
    page.mouse.move(area["x"] + area["width"] / 2, area["y"] + 20, steps=4)
    page.mouse.up()
    assert plot.evaluate("plot => plot.layout.xaxis.range") == pytest.approx([6, 12], abs=0.5)

    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.title().endswith("eesim report")
    assert [each for each in requests if not each.startswith("data:")] == [address]
    assert not complaints
