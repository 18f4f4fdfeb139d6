(* Twin of leftist_heap.lam. *)

type heap = Empty | Node of int * int * heap * heap

let rank = function Empty -> 0 | Node (r, _, _, _) -> r
let node item a b = if rank a >= rank b then Node (rank b + 1, item, a, b) else Node (rank a + 1, item, b, a)

let rec merge a b =
  match a, b with
  | Empty, h | h, Empty -> h
  | Node (_, x, a_left, a_right), Node (_, y, b_left, b_right) ->
    if x <= y then node x a_left (merge a_right b) else node y b_left (merge a b_right)

let rec drain checksum = function
  | Empty -> checksum
  | Node (_, least, left, right) -> drain ((checksum * 31 + least) mod 1000000007) (merge left right)

let () =
  let count = int_of_string Sys.argv.(1) and rounds = int_of_string Sys.argv.(2) in
  let seed = ref 1 and checksum = ref 0 in
  for _ = 1 to rounds do
    let h = ref Empty in
    for _ = 1 to count do
      seed := !seed * 48271 mod 2147483647;
      h := merge (Node (1, !seed, Empty, Empty)) !h
    done;
    checksum := drain !checksum !h
  done;
  Printf.printf "%d\n" !checksum
