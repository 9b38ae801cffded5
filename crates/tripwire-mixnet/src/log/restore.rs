//! A board's own log, which it does not check a second time.

use lattice_wire::merkle::Hash;

use super::{Admitted, Log};
use crate::archive::Archive;
use crate::record::{BallotBody, Body};
use crate::{Error, Progress, Record, RecordType};

impl Log {
    /// Adds a record that was admitted at this very place, and whose file matched it then. Only a
    /// roll is read again, from `files`, so this log says nothing of the order of lists.
    pub(crate) fn restore(
        &mut self,
        record: &Record,
        leaf: Hash,
        files: Option<&dyn Archive>,
    ) -> Result<(), Error> {
        let damaged = |error| Error::damaged("the board's log", error);
        let admitted = match record.record_type() {
            RecordType::Ballot => {
                let sequence = BallotBody::decode(record.body()).map_err(damaged)?.sequence;
                Admitted::Ballot { sequence }
            }
            kind => Admitted::Official(Body::decode(kind, record.body()).map_err(damaged)?),
        };
        if let (Admitted::Official(roll @ Body::Roll(_)), Some(files)) = (&admitted, files) {
            self.read_file(record.author(), roll, files, &Progress::default())?;
        }
        self.push(record, leaf, admitted, true);
        Ok(())
    }
}
