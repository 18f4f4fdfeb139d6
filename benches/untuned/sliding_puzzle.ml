(* Twin of sliding_puzzle.lam. *)
module Seen = Hashtbl.Make (String)

let moves = [ -1, 0; 1, 0; 0, -1; 0, 1 ]

let slide board blank tile =
  let cells = Bytes.of_string board in
  Bytes.set cells blank board.[tile];
  Bytes.set cells tile board.[blank];
  Bytes.unsafe_to_string cells

let explore limit =
  let start = "_12345678" and seen = Seen.create 16 and queue = Queue.create () and total = ref 0 in
  Seen.add seen start ();
  Queue.push (start, 0, 0) queue;
  while not (Queue.is_empty queue) do
    let board, blank, depth = Queue.pop queue in
    total := !total + depth;
    if depth <> limit then
      List.iter (fun (dr, dc) ->
        let row = blank / 3 + dr and column = blank mod 3 + dc in
        if row >= 0 && row <= 2 && column >= 0 && column <= 2 then
          let next = slide board blank (row * 3 + column) in
          if not (Seen.mem seen next) then (Seen.add seen next (); Queue.push (next, row * 3 + column, depth + 1) queue)) moves
  done;
  Seen.length seen, !total

let () =
  for round = 0 to int_of_string Sys.argv.(2) - 1 do
    let boards, total = explore (int_of_string Sys.argv.(1) - round) in
    Printf.printf "%d boards, %d moves\n" boards total
  done
