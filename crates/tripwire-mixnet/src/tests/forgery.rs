//! What a dishonest party of a [`Scene`] can sign.

use lattice_wire::merkle::{Frontier, leaf_hash};

use super::scene::*;
use crate::archive::{ArchiveMut, FileName, Memory};
use crate::board::record::{Body, RecordHeader, SigningKey, TreeHead};
use crate::onion::{Filling, Route};
use crate::submission::sign_ballot;
use crate::*;

impl Scene {
    /// Posts any bytes as a voter's onion.
    pub(super) fn cast_onion(&mut self, voter: usize, onion: &[u8]) -> Result<u64, Error> {
        let (election, key) = (self.election(), SigningKey::from_secret(&self.credentials[voter]));
        let ballot = sign_ballot(
            self.manifest.terms().version(),
            election.fingerprint(),
            &key,
            election.roll_index(&key)?,
            (0, [0; 32]),
            onion,
        );
        self.board.post(&ballot, self.now)
    }

    /// The same, inside a sound gate if the election has one.
    pub(super) fn cast_item(&mut self, voter: usize, item: &[u8]) -> Result<u64, Error> {
        if !self.board.log.shape().gated {
            return self.cast_onion(voter, item);
        }
        let index =
            self.election().roll_index(&SigningKey::from_secret(&self.credentials[voter]))?;
        let gate = Route::new(vec![self.board.log.layer(0)?], item.len())?;
        let (secret, mut onion) = (&self.secret(), vec![0; gate.onion_len()]);
        gate.seal_batch(&[Filling { secret, message: item, voter: index }], &mut onion, |_, _| ());
        self.cast_onion(voter, &onion)
    }

    /// Wraps any bytes in these layers.
    pub(super) fn wrap(&mut self, layers: impl Iterator<Item = u16>, inner: &[u8]) -> Vec<u8> {
        let layers = layers.map(|number| self.board.log.layer(number).unwrap()).collect();
        Route::new(layers, inner.len()).unwrap().seal(&self.secret(), inner).unwrap()
    }

    /// A properly signed record with any body, and with the right header unless `alter` changes it.
    pub(super) fn forge(
        &mut self,
        author: Party,
        body: &Body,
        alter: impl FnOnce(&mut RecordHeader),
    ) -> Record {
        let mut header = self.board.log.header(body, author);
        alter(&mut header);
        Record::sign(header, &body.encode(), &self.official(author).key)
    }

    /// Posts a body and its file in a party's name. The honest board must take them.
    pub(super) fn cheat(&mut self, author: Party, body: &Body, file: Vec<u8>) {
        let record = self.forge(author, body, |_| ());
        self.post(&(record, file)).unwrap();
    }

    pub(super) fn abort(&mut self, party: Party) -> Record {
        self.forge(party, &Body::Abort("a fire".to_owned()), |_| ())
    }

    /// A mixer's honest output, item by item.
    pub(super) fn honest_list(&mut self, mixer: Party) -> Vec<Vec<u8>> {
        let (_, file) = self.act(RecordType::List, mixer, None).unwrap();
        let shape = self.board.log.shape();
        file.chunks(shape.item_len(shape.step_of(mixer) + 1)).map(Vec::from).collect()
    }

    /// Posts these items, sorted, as a mixer's list, and claims that so many were rejected.
    pub(super) fn cheat_list(&mut self, mixer: Party, mut items: Vec<Vec<u8>>, rejected: u64) {
        items.sort_by_cached_key(|item| leaf_hash(item));
        let (body, file) = list_of(&items, rejected);
        self.cheat(mixer, &body, file);
    }

    pub(super) fn file(&self, kind: RecordType, author: Party) -> &[u8] {
        bytes_of(self.board.store(), FileName::Items(kind, author))
    }

    /// The export of a corrupt board that logs these records unchecked, and signs for them.
    pub(super) fn forced(&self, bundles: &[Bundle]) -> Memory {
        let mut export = self.board.store().clone();
        let mut tree: Frontier = self.board.log.leaves.iter().copied().collect();
        let manifest = self.board.log.posts[0].id;
        for (record, file) in bundles {
            export.append(&[record.as_bytes()]).unwrap();
            tree.push(leaf_hash(record.as_bytes()));
            if let Some(name) = record.file_name().filter(|&name| export.get_mut(name).is_none()) {
                put(&mut export, name, file);
            }
            let statement = TreeHead { manifest, size: tree.len(), root: tree.root() };
            let text = Checkpoint::sign(statement, &self.board.key, self.now).to_string();
            let milestone =
                Milestone::ALL.into_iter().find(|at| at.record_type() == record.record_type());
            for entry in milestone.map(FileName::Checkpoint).into_iter().chain([FileName::Head]) {
                put(&mut export, entry, text.as_bytes());
            }
        }
        export
    }
}
