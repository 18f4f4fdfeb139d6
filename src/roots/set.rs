//! A sparse set of small numbers. Every safepoint keeps one, so its size must follow its members, not the function's.

use smallvec::SmallVec;

const CHUNK: u32 = u64::BITS;

/// Bits for each run of 64 numbers that has a member, in ascending order.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Set {
    chunks: SmallVec<[(u32, u64); 2]>,
}

impl Set {
    fn find(&self, chunk: u32) -> Result<usize, usize> {
        self.chunks.binary_search_by_key(&chunk, |&(index, _)| index)
    }

    fn insert_bits(&mut self, chunk: u32, bits: u64) {
        match self.find(chunk) {
            Ok(place) => self.chunks[place].1 |= bits,
            Err(place) => self.chunks.insert(place, (chunk, bits)),
        }
    }

    pub fn contains(&self, member: u32) -> bool {
        self.find(member / CHUNK).is_ok_and(|place| self.chunks[place].1 & 1 << (member % CHUNK) != 0)
    }

    pub fn len(&self) -> usize {
        self.chunks.iter().map(|(_, bits)| bits.count_ones() as usize).sum()
    }

    pub fn insert(&mut self, member: u32) {
        self.insert_bits(member / CHUNK, 1 << (member % CHUNK));
    }

    pub fn remove(&mut self, member: u32) {
        let Ok(place) = self.find(member / CHUNK) else { return };
        self.chunks[place].1 &= !(1 << (member % CHUNK));
        if self.chunks[place].1 == 0 {
            self.chunks.remove(place);
        }
    }

    pub fn add_all(&mut self, other: &Self) {
        other.chunks.iter().for_each(|&(chunk, bits)| self.insert_bits(chunk, bits));
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.chunks.iter().flat_map(|&(chunk, bits)| {
            let without_lowest = |&bits: &u64| Some(bits & (bits - 1)).filter(|&rest| rest != 0);
            std::iter::successors(Some(bits), without_lowest).map(move |bits| chunk * CHUNK + bits.trailing_zeros())
        })
    }
}

impl Extend<u32> for Set {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, members: I) {
        members.into_iter().for_each(|member| self.insert(member));
    }
}

impl FromIterator<u32> for Set {
    fn from_iter<I: IntoIterator<Item = u32>>(members: I) -> Self {
        let mut set = Self::default();
        set.extend(members);
        set
    }
}
