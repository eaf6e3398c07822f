"""Every timing, in one run: python -m benchmarks"""

from benchmarks import features, peers, scale

if __name__ == "__main__":
    for module in (peers, features, scale):
        module.main()
