# The ID is the item's id.
terraform import sample_item.first item-1
