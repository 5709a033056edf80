"""Calls MPI where Python's frames are missing, too many, or about to go. usage: edges.py LAYER.so"""
import ctypes
import sys
import threading

layer = ctypes.CDLL(sys.argv[1])


def descend(depth):
    return descend(depth - 1) if depth else layer.barrier()


class FinishesAtExit(object):
    def __del__(self, finish=layer.finish):
        finish()  # while the modules are torn down


layer.start()
layer.use_foreign_thread()
layer.use_handler()
descend(400)
descend(1)
poller = threading.Thread(target=layer.poll_until_finish)
poller.daemon = True
poller.start()
layer.await_polls()
sys.finisher = FinishesAtExit()
