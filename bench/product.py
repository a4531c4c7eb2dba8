"""The loops of product.kerf, for CPython."""

N = 128


def product() -> int:
    a = [[(i * 7 + j * 3) % 101 - 50 for j in range(N)] for i in range(N)]
    b = [[(i * 5 + j * 11) % 103 - 51 for j in range(N)] for i in range(N)]
    check = 0
    for i in range(N):
        for j in range(N):
            total = 0
            for k in range(N):
                total += a[i][k] * b[k][j]
            check += total * (i + j)
    return check


print(product())
