//! A host of the tests' own, which uses nothing but the `Protocol` and `Store` traits.

use qelect::{
    Committee, KeyGeneration, MemoryLedger, MemoryStore, Outcome, Outgoing, PartyId, Protocol,
    RunId, Step, Validator,
};

use crate::support::rng;

/// Runs a key generation with a store for each party. `watch` sees every message.
pub(crate) fn run_key_generation(
    mut machines: Vec<(PartyId, KeyGeneration)>,
    mut watch: impl FnMut(Step, &[u8]),
) -> Vec<Validator> {
    let mut stores = Vec::from_iter(machines.iter().map(|_| MemoryStore::new()));
    let (mut ledger, mut validators) = (MemoryLedger::new(), Vec::new());
    while validators.is_empty() {
        for (index, (sender, machine)) in machines.iter_mut().enumerate() {
            let sent = machine.outgoing(&mut ledger, &mut stores[index]).unwrap();
            assert!(sent == machine.outgoing(&mut ledger, &mut stores[index]).unwrap());
            let Outgoing::Broadcast(message) = sent else { continue };
            assert!(message.len() <= machine.max_message_len());
            for store in &mut stores {
                watch(machine.step(), &message);
                store.insert(machine.step(), *sender, message.clone());
            }
        }
        for ((_, machine), store) in machines.iter_mut().zip(&mut stores) {
            validators.extend(machine.deadline(store).unwrap());
        }
    }
    validators
}

pub(crate) fn start(committee: Committee, run: u8, party: PartyId) -> KeyGeneration {
    let mut rng = rng(u64::from(run) << 16 | u64::from(party.number()));
    KeyGeneration::new(committee, b"tests", RunId::from_bytes([run; 32]), party, &mut rng).unwrap()
}

/// Validators, their ledgers, and one store that stands for the network.
pub(crate) struct Chain {
    pub(crate) nodes: Vec<(Validator, MemoryLedger)>,
    pub(crate) store: MemoryStore,
}

impl Chain {
    pub(crate) fn new(validators: Vec<Validator>) -> Self {
        let nodes = validators.into_iter().map(|v| (v, MemoryLedger::new())).collect();
        Self { nodes, store: MemoryStore::new() }
    }

    pub(crate) fn generate(committee: Committee, watch: impl FnMut(Step, &[u8])) -> Self {
        let machines = committee.members().map(|party| (party, start(committee, 1, party)));
        Self::new(run_key_generation(machines.collect(), watch))
    }

    /// Each node puts its message for the slot's open step into the store.
    pub(crate) fn speak(&mut self, slot: u64, stakes: &[u64]) -> Step {
        let steps = self.nodes.iter_mut().map(|(validator, ledger)| {
            let (me, mut election) = (validator.party(), validator.begin(slot, stakes).unwrap());
            if let Outgoing::Broadcast(bytes) = election.outgoing(ledger, &mut self.store).unwrap()
            {
                assert!(bytes.len() <= election.max_message_len());
                self.store.insert(election.step(), me, bytes);
            }
            election.step()
        });
        agreed(steps.collect())
    }

    pub(crate) fn close(&mut self, slot: u64) -> Option<Outcome> {
        let close = |(validator, _): &mut (Validator, _)| {
            validator.election(slot).unwrap().deadline(&mut self.store).unwrap()
        };
        agreed(self.nodes.iter_mut().map(close).collect())
    }

    pub(crate) fn step(&mut self, slot: u64, stakes: &[u64]) -> Option<Outcome> {
        self.speak(slot, stakes);
        self.close(slot)
    }

    pub(crate) fn finish(&mut self, slot: u64, stakes: &[u64]) -> Outcome {
        (0..12).find_map(|_| self.step(slot, stakes)).expect("the election ends")
    }
}

pub(crate) fn agreed<T: PartialEq>(mut views: Vec<T>) -> T {
    views.dedup();
    assert_eq!(views.len(), 1, "the parties disagree");
    views.remove(0)
}
