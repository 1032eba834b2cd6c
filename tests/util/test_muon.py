import pytest

torch = pytest.importorskip("torch")


@pytest.mark.parametrize("shape", [(24, 8), (8, 24)])
def test_steps_are_those_of_pytorchs_muon(shape):
    from labdep_fast._util.muon import Muon

    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    peer = torch.optim.Muon([theirs], 0.01, 0.1, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw")
    optimizers = Muon([ours], 0.01, 0.1), peer
    for _ in range(5):
        ours.grad = theirs.grad = torch.randn(shape)
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()
