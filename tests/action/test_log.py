from mco.action import log


def test_an_annotation_names_its_file_exactly_and_stays_one_command(capsys):
    log.annotate("warning", "Wrong", file="a  b,\n%.py", line=2)

    assert capsys.readouterr().out == "::warning title=MCO,file=a  b%2C%0A%25.py,line=2::Wrong\n"
