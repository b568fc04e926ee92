"""Write the made-up payments that the README's examples read, in the current folder."""

import numpy as np

ROWS = 20_000


def write(name, **columns):
    rows = np.column_stack([np.arange(ROWS), *columns.values()]).astype(str)
    np.savetxt(name, rows, "%s", ",", header=",".join(["id", *columns]), comments="")


def scores(margin):
    return (1 / (1 + np.exp(5.5 - 2.4 * margin))).round(4).astype(str)


rng = np.random.default_rng(0)
fraud = (rng.random(ROWS) < 0.05).astype(int)
country, channel = rng.choice(["BR", "SE", "US"], ROWS), rng.choice(["app", "web"], ROWS)
skill = np.where((country == "BR") & (channel == "web"), 2.0, 3.4)
noise = rng.normal(size=ROWS)
old = scores(skill * fraud + noise)
new = scores((skill + 0.2) * fraud + 0.9 * noise + 0.44 * rng.normal(size=ROWS))

write("payments.csv", label=fraud, score=old, country=country, channel=channel)
write("retrained.csv", label=fraud, score=new)
write("unlabelled.csv", score=old)
