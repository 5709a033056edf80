"""Runs `mpitrace waits` on a made-up archive, and reads its JSON in milliseconds."""


def ms(seconds):
    return round(seconds * 1000, 4)


def analyse(job, archive, *options):
    folder = job.folder / "run"
    return job.report("waits", folder if folder.exists() else archive.write(folder), *options)


def waits(report):
    """{(kind, line, cause's line): {rank: milliseconds}}"""
    return {(wait["kind"], wait["site"]["line"], wait["cause"]["line"]):
            {rank["rank"]: ms(rank["seconds"]) for rank in wait["ranks"]} for wait in report["waits"]}


def column(rows, key):
    return [ms(row[key]) for row in rows]
