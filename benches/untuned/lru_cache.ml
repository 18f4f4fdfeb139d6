(* Twin of lru_cache.lam. *)
module Ints = Hashtbl.Make (Int)

type node = { key : int; value : int; mutable before : node; mutable after : node }
type cache = { capacity : int; index : node Ints.t; ring : node }

let unlink n = n.before.after <- n.after; n.after.before <- n.before

let push_front c n =
  n.before <- c.ring;
  n.after <- c.ring.after;
  c.ring.after.before <- n;
  c.ring.after <- n

let get c key =
  match Ints.find_opt c.index key with
  | None -> None
  | Some n -> unlink n; push_front c n; Some n.value

let put c key value =
  if Ints.length c.index = c.capacity then begin
    let oldest = c.ring.before in
    unlink oldest;
    Ints.remove c.index oldest.key
  end;
  let n = { key; value; before = c.ring; after = c.ring } in
  push_front c n;
  Ints.add c.index key n

let () =
  let capacity = int_of_string Sys.argv.(1) and steps = int_of_string Sys.argv.(2) in
  let rec ring = { key = 0; value = 0; before = ring; after = ring } in
  let c = { capacity; index = Ints.create 16; ring } in
  let seed = ref 1 and hits = ref 0 and total = ref 0 in
  for step = 1 to steps do
    seed := !seed * 48271 mod 2147483647;
    let key = !seed / 4 mod (if !seed mod 4 = 0 then capacity * 10 else capacity / 2) in
    match get c key with
    | Some value -> incr hits; total := !total + value
    | None -> put c key step
  done;
  Printf.printf "%d hits, total %d\n" !hits !total
