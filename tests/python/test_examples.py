from support.deployment import unique


def test_checkout(server, example):
    order = unique()
    checkout = example("checkout.py", order)
    assert checkout.stdout.readline() == "Charge the card now\n"
    server.pay(order)
    assert (checkout.stdout.read(), checkout.wait()) == (f"Paid by pi_{order}\n", 0)


def test_the_route_takes_its_callback_and_refuses_an_unsigned_one(server, example):
    order = unique()
    route = example("resume_route.py", order)
    url = route.stdout.readline().split()[-1]
    assert server.http.post(url, json={"ok": True}).status_code == 401
    server.pay(order)
    assert route.stdout.readline() == f"{order} waiter.resumed\n"
