import pytest
from smartcart.catalog import save


@pytest.fixture(autouse=True)
def files(shell, products, new_products, classifier):
    products.to_csv("shop.csv", index=False)
    new_products.to_csv("new.csv", index=False)
    save(classifier, "shop.smartcart")
