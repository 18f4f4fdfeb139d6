(* Twin of edit_distance.lam. *)

let random_bases length seed =
  let seed = ref seed in
  String.init length (fun _ -> seed := !seed * 48271 mod 2147483647; "ACGT".[!seed mod 4])

let distance a b =
  let width = String.length b in
  let rec fill i above row =
    if i = String.length a then above.(width)
    else begin
      row.(0) <- i + 1;
      for j = 0 to width - 1 do
        let replace = above.(j) + Bool.to_int (a.[i] <> b.[j]) in
        row.(j + 1) <- Int.min (Int.min (above.(j + 1) + 1) replace) (row.(j) + 1)
      done;
      fill (i + 1) row above
    end
  in
  fill 0 (Array.init (width + 1) Fun.id) (Array.make (width + 1) 0)

let () =
  let length = int_of_string Sys.argv.(1) in
  Printf.printf "%d\n" (distance (random_bases length 1) (random_bases length 2))
