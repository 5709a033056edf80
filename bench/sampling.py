"""What sampling takes from a rank that computes: make bench-sampling

There is a rank on every core, so the keeper's time comes off the ranks. The cost at the default rate
is near the noise, so it is also measured at a high rate and scaled down."""
import argparse
import os
import statistics
import tempfile

import jobs

DEFAULT_RATE, HIGH_RATE = 97, 5000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    tools = {"bare": []} | {rate: jobs.PRELOAD + [f"TRACE_SAMPLE_RATE={rate}"] for rate in (0, DEFAULT_RATE, HIGH_RATE)}
    with tempfile.TemporaryDirectory() as folder:
        program = jobs.build("interruptions.c", folder)
        rounds = [{name: jobs.job(args.ranks, [*words, program, args.seconds]).figure("interrupted")
                   for name, words in tools.items()} for _ in range(args.rounds)]
    print("Added share of the run: the median, least and most of the rounds")
    for title, more, less, scale in [("the keeper without samples", 0, "bare", 1),
                                     (f"{DEFAULT_RATE} samples a second", DEFAULT_RATE, 0, 1),
                                     (f"the same, scaled from {HIGH_RATE}", HIGH_RATE, 0, DEFAULT_RATE / HIGH_RATE)]:
        added = [(shares[more] - shares[less]) * scale for shares in rounds]
        print(f"{title:30} {statistics.median(added):7.2%} {min(added):7.2%} {max(added):7.2%}")


if __name__ == "__main__":
    main()
