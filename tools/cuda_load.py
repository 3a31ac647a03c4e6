"""Keeps every GPU busy with matrix products until it is stopped. Needs PyTorch."""

import torch

if __name__ == "__main__":
    matrices = [
        torch.randn(8192, 8192, dtype=torch.float16, device=f"cuda:{index}")
        for index in range(torch.cuda.device_count())
    ]
    while matrices:
        for matrix in matrices * 20:
            torch.matmul(matrix, matrix)
        for matrix in matrices:
            torch.cuda.synchronize(matrix.device)
