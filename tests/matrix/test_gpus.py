import pytest
from planning import matrix

from envbuild.errors import BadInput
from envbuild.matrix.gpus import describe, find_gpu, identify
from envbuild.model.machine import Gpu, Machine

TYPED = {
    "3.0": ["GTX 765M", "g2.2xlarge"],
    "3.7": ["K80", "p2.xlarge", "Standard_NC6"],
    "5.0": ["940mx", "GeForce940MX", "GeForce MX130"],
    "5.2": ["GeForce GTX TITAN X", "Standard_NV12s_v3"],
    "6.0": ["Tesla P100-PCIE-16GB", "Standard_NC6s_v2"],
    "6.1": ["GTX 1080 Ti", "gtx1080ti", "1080Ti", "gtx_1080-ti", "GeForce GTX 1060 6GB", "TITAN X (Pascal)", "p4"],
    "7.0": ["V100", "Tesla V100-SXM2-32GB", "p3.2xlarge", "Standard_NC6s_v3", "NCv3", "nvidia-tesla-v100"],
    "7.5": ["t4", "GRID T4-16Q", "Quadro RTX 4000 with Max-Q Design", "ml.g4dn.xlarge", "Standard_NC4as_T4_v3"],
    "8.0": ["NVIDIA A100-SXM4-80GB", "A100 80GB PCIe", "A100-40C", "a2-highgpu-1g", "p4d.24xlarge", "ND_A100_v4"],
    "8.6": ["8.6", "sm_86", "sm86", "compute_86", "g5.xlarge", "g5", "A10G", "a6000", "RTX 3050 Ti Laptop GPU", "a2"],
    "8.9": ["rtx4090", "4090", " RTX 4090 ", "NVIDIA RTX 6000 Ada Generation", "RTX 2000", "g2-standard-4", "L40S"],
    "9.0": ["H100", "NVIDIA H100 80GB HBM3", "H100 NVL", "sm_90a", "p5.48xlarge", "a3-highgpu-8g"],
    "10.0": ["B200", "sm_100", "p6-b200.48xlarge"],
    "12.0": ["GeForce RTX 5080 Laptop GPU", "RTX PRO 6000", "RTX PRO 6000 Blackwell Server Edition", "sm_120"],
}


@pytest.mark.parametrize(("capability", "text"), [(key, text) for key, texts in TYPED.items() for text in texts])
def test_a_gpu_as_people_type_it(capability, text):
    card, warnings = find_gpu(matrix(), text)
    assert (card.capability, warnings) == (capability, ())


def test_every_listed_name_finds_its_own_capability():
    cards = matrix().hardware.cards
    for capability, names in cards.ids.items():
        for name in names:
            assert find_gpu(matrix(), name)[0].capability == cards.common.get(name, capability), name


@pytest.mark.parametrize(
    ("text", "capability", "said"),
    [
        ("RTX 6000", "7.5", "RTX 6000 Ada"),
        ("GT 710", "3.5", "2.1"),
        ("gt730", "3.5", "2.1 or 3.0"),
        ("g5g.xlarge", "7.5", "Arm"),
    ],
)
def test_a_doubtful_gpu_gets_a_warning(text, capability, said):
    card, (warning,) = find_gpu(matrix(), text)
    assert card.capability == capability
    assert said in warning


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("RTX 4095", "Did you mean RTX 40"),
        ("Radeon RX 6800", "use --cpu"),
        ("MI250", "use --cpu"),
        ("Ampere", "--card 8.0 or 8.6"),
        ("86", "--card 8.6"),
        ("g4", "Tesla T4 in one cloud and the RTX PRO 6000"),
        ("RTX 3090, RTX 5090", "compute capability"),
        ("GTX 1080 and 3090", "compute capability"),
        ("m5.large", "GPU instance"),
        ("8.7", "No GPU for x86-64"),
        ("4000", "could be Quadro RTX 4000 or RTX 4000 Ada"),
    ],
)
def test_an_unknown_gpu_is_bad_input(text, said):
    with pytest.raises(BadInput, match=said):
        find_gpu(matrix(), text)


def test_an_old_driver_is_completed_by_pci_id_before_name():
    cards = [
        ("GeForce GT 710", None, "104d"),
        ("GeForce GTX 1070", None, None),
        ("New", None, "ffff"),
        ("T4", "9.9", None),
    ]
    machine = Machine(tuple(Gpu(name, capability, pci_id=pci_id) for name, capability, pci_id in cards))
    assert [card.capability for card in identify(matrix(), machine).gpus] == ["2.1", "6.1", None, "9.9"]


def test_a_gap_in_the_served_gpus_shows():
    assert describe(matrix(), ["3.5", "3.7", "5.2"]) == "Kepler (3.5) to Kepler (3.7), Maxwell (5.2)"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-5d2e)", "A100"),
        ("NVIDIA Corporation GA102 [GeForce RTX 3090] (rev a1)", "RTX 3090"),
        ("MSI GeForce RTX 3060 Ventus 2X 12G OC", "RTX 3060"),
        ("EVGA GTX 1080 Ti FTW3", "GTX 1080 Ti"),
        ("8xA100", "A100"),
        ("2x RTX 3090", "RTX 3090"),
        ("A100:4", "A100"),
        ("NVIDIA A100-PG509-200", "A100"),
        ("GRID A100D-40C", "A100"),
        ("nvidia-h100-mega-80gb", "H100"),
        ("Tesla V100-SXM2-32GB-LS", "Tesla V100"),
        ("6000 Ada", "RTX 6000 Ada"),
        ("8.6+PTX", "8.6"),
        ("8,6", "8.6"),
    ],
)
def test_a_name_is_found_among_what_was_pasted_with_it(text, name):
    card, warnings = find_gpu(matrix(), text)
    assert (card.name, warnings) == (name, ())


def test_a_kepler_tesla_needs_no_letter_for_its_cooling():
    assert find_gpu(matrix(), "Tesla K40")[0].capability == "3.5"
