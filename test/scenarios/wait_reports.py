"""Runs `mpitrace waits` on a made-up archive, and reads its JSON in milliseconds."""


def ms(seconds):
    return round(seconds * 1000, 4)


def analyse(job, archive, *options):
    folder = job.folder / "run"
    report = job.report("waits", folder if folder.exists() else archive.write(folder), *options)
    costs = [report["unexplained_s"], *(cause["seconds"] for cause in report["causes"])]
    assert sum(round(cost * 1e9) for cost in costs) == sum(round(rank["wait_s"] * 1e9) for rank in report["ranks"])
    return report


def waits(report):
    """{(kind, line, cause's line): {rank: milliseconds}}"""
    return {(wait["kind"], wait["site"]["line"], wait["cause"]["line"]):
            {rank["rank"]: ms(rank["seconds"]) for rank in wait["ranks"]} for wait in report["waits"]}


def column(rows, key):
    return [ms(row[key]) for row in rows]


def cause_name(cause):
    if cause["kind"] == "function":
        return cause["site"]["function"]
    if cause["region"]:
        return f"region {cause['region']}"
    first, last = (cause[end] and cause[end]["line"] for end in ("from", "to"))
    return {"descheduled": "descheduled", "mpi": f"mpi {first}"}.get(cause["kind"], f"{cause['kind']} {first}-{last}")


def causes(report):
    """{(rank, name): milliseconds}, costliest first"""
    return {(cause["rank"], cause_name(cause)): ms(cause["seconds"]) for cause in report["causes"]}
