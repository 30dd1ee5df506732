"""Damaged files end in a result or a message, never a traceback or a hang. `make fuzz` runs many more."""

import faulthandler
import os
import random

import click
import pytest
from support import invoke_command

ROUND_COUNT = int(os.environ.get("TEMPNET_FUZZ_ROUNDS", "150"))
EVENTS = [
    "source,target,time\na,b,1\nb,c,2.5\na,c,4\na,b,7\n",
    "% sym\n% 3 3 3\n1 2  1 1262454010\n1 3  2 1262454020.5\n2 3  1 1262454030\n",
    "20\t1\t2\tA\tB\n40\t2\t3\tB\tB\n40\t1\t3\tA\tB\n1060\t3\t1\tB\tA\n",
    'Title\n\n"from";"to";"date";"weight"\n"x";"y";13.01.2020 10:00;1,5\n"y";"z";14.01.2020 11:30;2\n',
    "# i, j, t\n1,2,2020-01-01T00:00:00+01:00\n2,3,2020-01-02T10:00:00.25Z\n",
    "u v date time\n1 2 3-Jan-21 9:00\n2 3 14-Feb-21 10:15\n",
]
OTHER_TABLES = {
    "activity": ["node,time,activity\na,1,1\nb,1,1\nb,2,2\nc,2,2\n", "time,a,b,c\n2020-01-01,1,1,\n2020-01-02,0,2,2\n"],
    "partition": ["start_time\n1\n3\n", "start_step,start_time\n0,1\n2,2\n"],
    "backbone": [
        "source,target,significant\na,b,true\nb,c,false\n",
        '<graphml><edge source="a" target="b"/></graphml>',
    ],
}
FRAGMENTS = [
    *',;\t "\n\r#%-+.:/0919eTZ',
    "\0",
    "\ufeff",
    "é",
    "\u0301",
    "٣",
    "²",
    "nan",
    "1e400",
    "9" * 20,
    '""',
    "\n\n",
    "sep=",
    "time",
]
OPTIONS = [[], [], ["--skip-bad-rows"], ["--method", "disparity"], ["--resolution", "1h"], ["--end", "4"],
           ["--no-header"], ["--header"], ["--count", "episodes"], ["--since", "2020-01-01"],
           ["--time-format", "%d.%m.%Y %H:%M"], ["--delimiter", ","], ["--count", "events", "--bipartite"]]  # fmt: skip


def corrupt_text(text, generator):
    for _ in range(generator.randint(1, 5)):
        start = generator.randint(0, len(text))
        stop = start + generator.choice([0, 0, 1, 1, 3, 15])
        text = text[:start] + generator.choice(["", *FRAGMENTS, text[stop : stop + 20]]) + text[stop:]
    return text


@pytest.mark.parametrize("kind", ["events", "dates", "network", *OTHER_TABLES])
def test_corrupt_input_gives_result_or_message(write, tmp_path, kind):
    generator, exit_codes = random.Random(kind), set()
    events, activity = write(EVENTS[0], "good.csv"), write(OTHER_TABLES["activity"][0], "activity.csv")
    for _ in range(ROUND_COUNT):
        text = corrupt_text(
            generator.choice(OTHER_TABLES.get(kind, EVENTS[3:] if kind == "dates" else EVENTS)), generator
        )
        path, skip = write(text), generator.choice([[], ["--skip-bad-rows"]])
        arguments = {
            "events": ["backbone", path, *generator.choice(OPTIONS)],
            "dates": ["partition", path, *skip],
            "network": ["recover", activity, "--network", path, "--method", "least-norm", *skip],
            "activity": ["recover", path, "--network", events, "--method", "least-norm", *skip],
            "partition": ["backbone", events, "--method", "eadm", "--partition", path, *skip],
            "backbone": ["compare", "backbones", path, events, *skip],
        }[kind]
        faulthandler.dump_traceback_later(120, exit=True)
        try:
            invoke_command(*arguments, "-o", os.devnull)
            exit_codes.add(0)
        except click.ClickException as failure:
            exit_codes.add(failure.exit_code)
        except Exception as error:
            error.add_note(f"{text!r} with {arguments}")
            raise
        finally:
            faulthandler.cancel_dump_traceback_later()
    assert exit_codes == {0, 2}
