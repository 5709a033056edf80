# -*- coding: utf-8 -*-
"""Calls MPI in many ways, and prints each call's path as Python itself sees it. For Python 2 and 3.

usage: frames.py LAYER.so
"""
import ctypes
import json
import random
import sys
import threading

releasing, holding = ctypes.CDLL(sys.argv[1]), ctypes.PyDLL(sys.argv[1])
expected = []


def expect():
    frames, frame = [], sys._getframe(1)
    while frame:
        code = frame.f_code
        if code is through_c.__code__:
            frames.append(["call_back"])
        if not code.co_filename.startswith("<frozen importlib"):
            frames.append([getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno])
        frame = frame.f_back
    expected.append([["barrier"]] + frames)


def through_c(then):
    holding.call_back(ctypes.py_object(then))


def barrier():
    expect(), releasing.barrier()


def barrier_with_the_gil():
    expect(), holding.barrier()


def plainly(then):
    then()


def in_generator(then):
    def steps():
        yield
        then()
        yield
    list(steps())


def on_throw(then):
    def waiting():
        try:
            yield
        except KeyError:
            then()
            yield
    generator = waiting()
    next(generator)
    generator.throw(KeyError())


def in_constructor(then):
    class Made(object):
        def __init__(self):
            then()
    for _ in range(len(expected) % 3 // 2 + 1):
        Made()


def in_destructor(then):
    class Dropped(object):
        def __del__(self):
            then()
    Dropped()


def in_thread(then):
    thread = threading.Thread(target=then)
    thread.start()
    thread.join()


def in_comprehension(then):
    [then()
     for _ in
     range(1)]


def in_new_code(then):
    """Its code is freed, and the next one, at the same address, may differ in one thing alone."""
    name, file = chance.choice(["first", "other"]), chance.choice(FILES)
    gaps = ["\n" * chance.choice([0, 1, 300]) for _ in range(2)]
    space = {}
    exec(compile("%sdef %s(then):\n%s    then()" % (gaps[0], name, gaps[1]), file, "exec"), space)
    space.pop(name)(then)


def chain(depth):
    if not depth:
        return chance.choice([barrier, barrier_with_the_gil])
    way, rest = chance.choice(WAYS), chain(depth - 1)
    return lambda: way(rest)


FILES = ["/a.py", "/b.py", "/größe.py", "/网格.py", "/𝜋.py"]
WAYS = [plainly, through_c, in_generator, on_throw, in_constructor, in_destructor, in_thread, in_comprehension, in_new_code]
if sys.version_info[0] > 2:
    exec("""def in_coroutine(then):
    async def inner():
        then()
    async def outer():
        await inner()
    try:
        outer().send(None)
    except StopIteration:
        pass
WAYS.append(in_coroutine)""")

chance = random.Random(1)
releasing.start()
for _ in range(150):
    chain(chance.randrange(5))()
    in_new_code(barrier)
releasing.finish()
print(json.dumps(expected))
