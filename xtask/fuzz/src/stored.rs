//! Every public encoding is canonical: what decodes must encode to the same bytes.

use std::sync::LazyLock;

use lattice_core::Message;
use lattice_core::arith::{Modulus, ntt_primes};
use lattice_core::encryption::{lwe1024, mlwe, regev};
use lattice_core::ring::{Coeff, Matrix, Ntt, Poly, Ring, Vector};
use swoosh::reference;
use tripwire_mixnet::onion;

use crate::damage::Damage;
use crate::samples::{MIX, MIX_2, golden, path, rng};
use crate::{election, signing, transfers};

type Sample = (Vec<u8>, fn(&[u8]));

static SAMPLES: LazyLock<Vec<Sample>> =
    LazyLock::new(|| [rings(), encryption(), golden_files(), protocols()].concat());

pub(crate) fn run(damage: Damage<'_>) {
    let (sample, check) = &SAMPLES[damage.choice(SAMPLES.len())];
    check(&damage.apply(sample));
}

fn of<M: Message>(value: &M) -> Sample {
    let check = |bytes: &[u8]| {
        // An older version is written again as the newest.
        let is_older = bytes.get(5 + M::KIND.name().len()).is_some_and(|&byte| byte < M::VERSION);
        let is_canonical =
            M::from_bytes(bytes).ok().is_none_or(|value| is_older || value.to_bytes() == bytes);
        assert!(is_canonical, "{} has two encodings", M::KIND);
    };
    (value.to_bytes(), check)
}

fn file<M: Message>(name: &str) -> Sample {
    of(&M::from_bytes(&golden(name)).unwrap())
}

fn rings() -> Vec<Sample> {
    let (ring, rng) = (Ring::new(8, ntt_primes(20, 8).take(2)).unwrap(), &mut rng(1));
    vec![
        of(&ring),
        of(&Poly::<Coeff>::uniform(&ring, rng)),
        of(&Vector::<Ntt>::from_fn(2, |_| Poly::uniform(&ring, rng))),
        of(&Matrix::expand(&ring, 2, 2, b"")),
    ]
}

fn encryption() -> Vec<Sample> {
    let rng = &mut rng(2);
    let parameters = mlwe::Parameters::new(Modulus::new(7681).unwrap(), 256, 3, 4).unwrap();
    let mlwe = mlwe::SecretKey::from_seed(&parameters, &[0; 32]);
    let regev = regev::SecretKey::generate(regev::Parameters::LWE1024, rng);
    let kem = lwe1024::SecretKey::generate(rng);
    vec![
        of(&parameters),
        of(&mlwe),
        of(mlwe.public_key()),
        of(&mlwe.public_key().encrypt(&[0; 32], rng).unwrap()),
        of(&regev),
        of(regev.public_key()),
        of(&regev.public_key().encrypt(&[0; 32], rng).unwrap()),
        of(&kem),
        of(kem.public_key()),
        of(&kem.public_key().encapsulate(rng).0),
    ]
}

fn golden_files() -> Vec<Sample> {
    vec![
        file::<gks23::PublicKey>("gks23/tests/golden/small-public-key-v1.bin"),
        file::<gks23::PublicKey>("gks23/tests/golden/large-public-key-v1.bin"),
        file::<gks23::Signature>("gks23/tests/golden/small-signature-v1.bin"),
        file::<gks23::Signature>("gks23/tests/golden/large-signature-v1.bin"),
        file::<lattice_bft::Certificate>("lattice-bft/tests/golden/v1/certificate"),
        file::<lattice_bft::Handover>("lattice-bft/tests/golden/v1/handover"),
        file::<lattice_net::Identity>("lattice-net/tests/golden/secret-identity-v1.bin"),
        file::<lattice_net::Equivocation>("lattice-net/tests/net/rounds/equivocation.v1.bin"),
        file::<lattice_proof::Proof>("lattice-proof/tests/golden/proof-v1.bin"),
        file::<lattice_store::Sealed>("lattice-store/tests/store/golden/sealed-v1.hex"),
        file::<mpsu::Set>("mpsu/tests/union/golden/set-v1.bin"),
        file::<tripwire_mixnet::Manifest>(&format!("{MIX}/server-1/manifest")),
        file::<tripwire_mixnet::roles::Keyring>(&format!("{MIX}/server-1/keyring")),
        file::<tripwire_mixnet::Manifest>(&format!("{MIX_2}/server-2/manifest")),
        file::<tripwire_mixnet::roles::Keyring>(&format!("{MIX_2}/server-2/keyring")),
        of(&tripwire_mixnet::net::Backup::of(&path(MIX_2).join("server-2"), None).unwrap()),
    ]
}

fn protocols() -> Vec<Sample> {
    let swoosh = swoosh::SecretKey::from_seed(&[3; 32]);
    let newer = swoosh::SecretKey::generate(&mut rng(3));
    let matrix = reference::Matrix::from_seed(&[3; 32]);
    let left = reference::SecretKey::<reference::Left>::from_seed(&matrix, &[3; 32]);
    let secret = tripwire_mixnet::Secret::from_array([3; 32]);
    let (share, validator) = (&signing::PARTIES[0].share, &election::validators()[0]);
    let (sent, received) = transfers::voles();
    vec![
        of(&swoosh),
        of(swoosh.public_key()),
        of(&swoosh.prove(&mut rng(3))),
        of(&newer),
        of(newer.public_key()),
        of(&newer.prove(&mut rng(3))),
        of(&left),
        of(left.public_key()),
        of(lattice_net::Identity::from_seed(&[3; 32]).public()),
        of(&secret),
        of(&onion::SecretKey::from_secret(onion::Suite::MlKem768, &secret).public_key()),
        of(&share.parameters()),
        of(share.group()),
        of(share),
        of(validator.secret_key()),
        of(validator.state()),
        of(validator.state().key()),
        of(&election::record()),
        of(&sent),
        of(&received),
    ]
}
