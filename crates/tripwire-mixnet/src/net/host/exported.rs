//! An export, or an auditor's copy of a board, as a source for a restore.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bulletin_board::{
    Attachment, Checkpoint, Consistency, Error, FileStore, MirrorFault, PIECE_LEN, Replica,
};
use lattice_store::{ErrorKind, read_file};
use lattice_wire::merkle::{Tree, leaf_hash};

use crate::archive::FileName;
use crate::board::record::{HEADER_LEN, RecordHeader};

pub(super) struct Exported {
    path: PathBuf,
    head: Checkpoint,
    tree: Tree,
    /// Where each record begins in `log`, and where the last one ends.
    offsets: Vec<u64>,
}

impl Exported {
    /// What `log` holds beyond the checkpoint is left over from an update that was killed.
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let head = checkpoint(&path.join(FileName::Head.to_string()))?;
        let mut this = Self { path: path.to_owned(), head, tree: Tree::new(), offsets: vec![0] };
        let (mut log, mut record, mut end) = (BufReader::new(this.log()?), Vec::new(), 0);
        while this.tree.len() < this.head.statement.size {
            record.resize(HEADER_LEN, 0);
            log.read_exact(&mut record).map_err(|_| this.damaged())?;
            record.resize(RecordHeader::read(&record).map_err(|_| this.damaged())?.1, 0);
            log.read_exact(&mut record[HEADER_LEN..]).map_err(|_| this.damaged())?;
            end += record.len() as u64;
            this.tree.push(leaf_hash(&record));
            this.offsets.push(end);
        }
        if this.tree.root() == this.head.statement.root { Ok(this) } else { Err(this.damaged()) }
    }

    fn log(&self) -> Result<File, Error> {
        open(&self.path.join(FileName::Log.to_string()))
    }

    fn damaged(&self) -> Error {
        MirrorFault::Damaged(self.name()).into()
    }
}

impl Replica for Exported {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn last(&self) -> Result<Option<Checkpoint>, Error> {
        Ok(Some(self.head.clone()))
    }

    fn held(&self, mark: Option<&str>) -> Result<Option<Checkpoint>, Error> {
        let Some(mark) = mark else { return self.last() };
        match checkpoint(&self.path.join(format!("{}-{mark}", FileName::Head))) {
            Err(error) if matches!(error.kind(), ErrorKind::Missing) => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    fn read(&self, Range { start, end }: Range<u64>) -> Result<Vec<Vec<u8>>, Error> {
        let offsets = self.offsets.get(start as usize..=end as usize).filter(|it| it.len() > 1);
        let (offsets, mut log) = (offsets.ok_or_else(|| self.damaged())?, self.log()?);
        log.seek(SeekFrom::Start(offsets[0])).map_err(|_| self.damaged())?;
        let first = offsets.windows(2).take_while(|it| it[0] - offsets[0] < PIECE_LEN as u64);
        let read = |place: &[u64]| {
            let mut record = vec![0; (place[1] - place[0]) as usize];
            log.read_exact(&mut record).map(|()| record).map_err(|_| self.damaged())
        };
        first.map(read).collect()
    }

    fn prove(&self, old: u64, new: u64) -> Result<Consistency, Error> {
        let proof = self.tree.root_at(old).zip(self.tree.consistency_proof(old, new));
        proof.map(|(old_root, path)| Consistency { old_root, path }).ok_or_else(|| self.damaged())
    }

    fn fill(&self, files: &FileStore, file: &Attachment) -> Result<(), Error> {
        files.import(file, open(&self.path.join(&file.name))?)
    }
}

fn open(path: &Path) -> Result<File, Error> {
    Ok(File::open(path).map_err(|error| lattice_store::Error::from(error).at(path))?)
}

fn checkpoint(path: &Path) -> Result<Checkpoint, lattice_store::Error> {
    let parsed = Checkpoint::from_bytes(&read_file(path, Checkpoint::MAX_LEN)?);
    parsed.map_err(|error| lattice_store::Error::from(error).at(path))
}
