//! Four members each sign a guest book, and all end up with the entries in one order.

use std::error::Error;
use std::net::TcpListener;
use std::sync::Arc;

use lattice_bft::{
    Application, Block, Certificate, Config, Context, DecodeError, Directory, Event, Execution,
    Identity, Keys, LightClient, Members, Node, NodeId, Reader, Replica, Roster, Transaction,
    Writer, net,
};
use lattice_net::rand_core::Rng;
use lattice_net::{Options, system_rng};

/// The replicated state: who has signed, in order.
struct GuestBook {
    members: Members,
    signed: Vec<NodeId>,
}

impl Application for GuestBook {
    type Step = ();
    type Output = ();

    fn step(&self, entry: &Transaction) -> Option<()> {
        (entry.body().len() <= 100 && !self.signed.contains(&entry.author())).then_some(())
    }

    fn execute(&mut self, block: Block<'_>) -> Execution<()> {
        self.signed.extend(block.transactions.iter().map(Transaction::author));
        let results = block.transactions.iter().map(|entry| entry.body().to_vec()).collect();
        Execution { results, output: () }
    }

    fn members(&self) -> &Members {
        &self.members
    }

    fn snapshot(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        self.members.write(&mut writer);
        writer.count(self.signed.len());
        self.signed.iter().fold(&mut writer, |writer, id| writer.bytes(id.as_bytes()));
        writer.finish()
    }

    fn restore(bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let (members, count) = (Members::read(&mut reader)?, reader.count(Members::MAX, 32)?);
        let signed = (0..count).map(|_| Ok(NodeId::from_bytes(*reader.array()?)));
        Ok(Self { members, signed: signed.collect::<Result<_, DecodeError>>()? })
    }
}

/// One member's process. It reports each certified entry.
struct Guest {
    replica: Replica<GuestBook>,
    greeting: String,
}

impl Node for Guest {
    type Application = GuestBook;
    type Command = ();
    type Event = Certificate;
    type Error = lattice_bft::Error;

    fn replica(&mut self) -> &mut Replica<GuestBook> {
        &mut self.replica
    }

    fn run(&mut self, cx: &mut Context<Self>) -> Result<(), Self::Error> {
        while let Some(event) = self.replica.poll(cx.now())? {
            if let Event::Certified(certificates) = event {
                certificates.into_iter().for_each(|certificate| cx.emit(certificate));
            }
        }
        // This does nothing until we may sign, nor once the entry is pending or ordered.
        self.replica.submit(self.greeting.clone());
        Ok(())
    }

    fn command(&mut self, (): (), _: &mut Context<Self>) -> Result<(), Self::Error> {
        Ok(())
    }
}

async fn run() -> Result<(), Box<dyn Error>> {
    let (scratch, mut roster, mut parties) = (tempfile::tempdir()?, Roster::new(), Vec::new());
    for name in ["north", "east", "south", "west"] {
        let (free_port, identity) =
            (TcpListener::bind("127.0.0.1:0")?, Identity::generate(&mut system_rng()));
        roster.add(name, free_port.local_addr()?.into(), identity.public().clone())?;
        parties.push((free_port, name, identity));
    }
    let (members, mut nodes) = (Members::new(&roster)?, Vec::new());
    for (free_port, name, identity) in parties {
        let mut seed = [0; 32];
        system_rng().fill_bytes(&mut seed);
        let config = Config::new(Keys::new(identity.clone()), members.clone(), seed);
        let storage = Arc::new(Directory::open(scratch.path().join(name))?);
        let genesis = GuestBook { members: members.clone(), signed: Vec::new() };
        let replica = Replica::open(config, storage, genesis)?;
        let guest = Guest { replica, greeting: format!("Greetings from the {name}") };
        drop(free_port);
        nodes.push(net::start(guest, &identity, &Options::new("guest book", 1)).await?);
    }

    // A light client needs only the roster.
    let (mut client, mut books) = (LightClient::new(members), Vec::new());
    for node in &mut nodes {
        let mut book = Vec::new();
        while book.len() < 4 {
            let certificate = node.next().await?.ok_or("a node has stopped")?;
            client.verify(&certificate)?;
            book.push(String::from_utf8(certificate.result().to_vec())?);
        }
        books.push(book);
    }
    for node in nodes {
        node.close().await?;
    }
    assert!(books.iter().all(|book| *book == books[0]));
    println!("{}", books[0].join("\n"));
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    tokio::runtime::Builder::new_multi_thread().enable_all().build()?.block_on(run())
}
