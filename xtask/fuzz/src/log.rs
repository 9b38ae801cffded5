//! A replica's files: one is damaged, and the replica must refuse it or replay what is left.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use lattice_bft::{
    Application, Block, Config, DecodeError, Execution, Identity, Keys, Members, Memory, Reader,
    Replica, Storage, Transaction, Writer,
};

use crate::damage::Damage;

const HEIGHT: u64 = 7;

struct Count(Members, u64);

impl Application for Count {
    type Step = ();
    type Output = ();

    fn step(&self, transaction: &Transaction) -> Option<()> {
        (transaction.body()[..] == self.1.to_le_bytes()).then_some(())
    }

    fn execute(&mut self, block: Block<'_>) -> Execution<()> {
        self.1 += block.transactions.len() as u64;
        Execution::default()
    }

    fn members(&self) -> &Members {
        &self.0
    }

    fn snapshot(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        self.0.write(writer.u64(self.1));
        writer.finish()
    }

    fn restore(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let count = reader.u64()?;
        Ok(Self(Members::read(&mut reader)?, count))
    }
}

/// A log of one member, which needs no network.
fn count_up(storage: Arc<Memory>, height: u64) -> Result<(), lattice_bft::Error> {
    let (identity, mut roster) = (Identity::from_seed(&[1; 32]), lattice_bft::Roster::new());
    roster.add("alone", "alone.invalid:1".parse().unwrap(), identity.public().clone()).unwrap();
    let members = Members::new(&roster)?;
    let mut config = Config::new(Keys::new(identity), members.clone(), [2; 32]);
    config.snapshot_interval = 3;
    let mut replica = Replica::open(config, storage, Count(members, 0))?;
    for hour in 0..4 * height {
        while replica.poll(Duration::from_secs(3600 * hour))?.is_some() {}
        if replica.height() >= height {
            assert_eq!(replica.state().1, replica.height() - 1);
            return Ok(());
        }
        replica.submit(replica.state().1.to_le_bytes().to_vec());
    }
    panic!("the log stands still at height {}", replica.height());
}

pub(crate) fn run(damage: Damage<'_>) {
    static WHOLE: LazyLock<Arc<Memory>> = LazyLock::new(|| {
        let storage = Arc::new(Memory::new());
        count_up(storage.clone(), HEIGHT).unwrap();
        storage
    });
    let (storage, names) = (WHOLE.copy(), WHOLE.list("log").unwrap());
    let name = format!("log/{}", names[damage.choice(names.len())]);
    storage.write(&name, &damage.apply(&storage.read(&name).unwrap().unwrap())).unwrap();
    let _ = count_up(Arc::new(storage), HEIGHT + 1);
}
