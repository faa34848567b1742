from grader.execution.outputs import Allowance, Collector
from grader.records.limits import Limits


def test_how_the_streams_interleave_changes_no_output():
    collector = Collector(Allowance(Limits()))
    for name, text in [("stdout", "a"), ("stderr", "x"), ("stdout", "b"), ("stderr", "y")]:
        collector.add("stream", {"name": name, "text": text})
    collector.add("display_data", {"data": {"text/html": "table"}})
    collector.add("stream", {"name": "stdout", "text": "c"})
    assert [output.text for output in collector.finish()] == ["ab", "xy", "table", "c"]
