(* Twin of matrix_multiply.lam. *)

let generate size seed = Array.init size (fun i -> Array.init size (fun j -> float ((i * seed + j * 3) mod 17) /. 8.0))

let multiply a b =
  let size = Array.length a in
  let product = Array.make_matrix size size 0.0 in
  for i = 0 to size - 1 do
    let row = product.(i) in
    for k = 0 to size - 1 do
      let factor = a.(i).(k) and other = b.(k) in
      for j = 0 to size - 1 do row.(j) <- row.(j) +. factor *. other.(j) done
    done
  done;
  product

let () =
  let size = int_of_string Sys.argv.(1) in
  let product = multiply (generate size 5) (generate size 7) in
  Printf.printf "%.3f\n" (Array.fold_left (Array.fold_left ( +. )) 0.0 product)
