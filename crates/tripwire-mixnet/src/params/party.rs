use std::fmt;

/// The ML-DSA-44 key by which a party is known.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct VerifyingKey(pub(crate) bulletin_board::VerifyingKey);

/// What a party does in an election.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Role {
    /// Keeps the log. It signs checkpoints, and no records.
    Board = 0,
    /// Sets the terms, and starts the vote.
    Administrator = 1,
    /// Issues credentials and posts the roll.
    Authority = 2,
    /// Plants trip wires, mixes in the open, and guards the last layer.
    Auditor = 3,
    /// Mixes in secret.
    Server = 4,
    /// Posts ballots.
    Voter = 5,
}

impl Role {
    pub(crate) const AUTHORS: [Self; 5] =
        [Self::Administrator, Self::Authority, Self::Auditor, Self::Server, Self::Voter];
}

/// One party. Records index the parties of a role from 0, and people and JSON number them from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Party {
    /// What the party does.
    pub role: Role,
    /// Its place in the manifest, or on the roll, from 0.
    pub index: u32,
}

impl Party {
    /// The board.
    pub const BOARD: Self = Self { role: Role::Board, index: 0 };
    /// The administrator.
    pub const ADMINISTRATOR: Self = Self { role: Role::Administrator, index: 0 };
    /// The credential authority.
    pub const AUTHORITY: Self = Self { role: Role::Authority, index: 0 };

    /// Whichever auditor comes first. It is awaited for `close` and `result`, and signs nothing.
    pub const ANY_AUDITOR: Self = Self { role: Role::Auditor, index: u32::MAX };

    /// The auditor at `index`.
    pub const fn auditor(index: u32) -> Self {
        Self { role: Role::Auditor, index }
    }

    /// The mix server at `index`.
    pub const fn server(index: u32) -> Self {
        Self { role: Role::Server, index }
    }

    /// The number that people see.
    pub fn number(self) -> u64 {
        u64::from(self.index) + 1
    }
}

impl fmt::Display for Party {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.role {
            Role::Board => f.write_str("the board"),
            Role::Administrator => f.write_str("the administrator"),
            Role::Authority => f.write_str("the credential authority"),
            Role::Auditor if *self == Self::ANY_AUDITOR => f.write_str("an auditor"),
            Role::Auditor => write!(f, "auditor {}", self.number()),
            Role::Server => write!(f, "mix server {}", self.number()),
            Role::Voter => write!(f, "voter {}", self.number()),
        }
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Party {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeStruct;
        let mut fields = serializer.serialize_struct("Party", 2)?;
        fields.serialize_field("role", &self.role)?;
        fields.serialize_field("number", &(*self != Self::ANY_AUDITOR).then(|| self.number()))?;
        fields.end()
    }
}
