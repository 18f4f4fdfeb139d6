(* Twin of examples/binary_trees.lam. *)

type tree = Leaf | Node of tree * tree

let rec build depth = if depth = 0 then Node (Leaf, Leaf) else Node (build (depth - 1), build (depth - 1))
let rec count = function Leaf -> 0 | Node (left, right) -> 1 + count left + count right
let least_depth = 4

let () =
  let deepest = int_of_string Sys.argv.(1) in
  Printf.printf "stretch tree of depth %d: %d nodes\n" (deepest + 1) (count (build (deepest + 1)));
  let lasting = build deepest in
  for step = 0 to (deepest - least_depth) asr 1 do
    let depth = least_depth + 2 * step in
    let trees = 1 lsl (deepest - depth + least_depth) and nodes = ref 0 in
    for _ = 1 to trees do nodes := !nodes + count (build depth) done;
    Printf.printf "%d trees of depth %d: %d nodes\n" trees depth !nodes
  done;
  Printf.printf "lasting tree of depth %d: %d nodes\n" deepest (count lasting)
